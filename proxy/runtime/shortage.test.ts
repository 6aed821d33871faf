import { expect } from 'chai';
import { describe, it } from 'mocha';
import { printedWithoutDescriptors } from '../../platform/testing/shortage.ts';

const url = (path) => new URL(path, import.meta.url);

describe('a proxy that is out of descriptors', () => {
  it('waits to load RE2, but only for a route with a pattern', async () => {
    const printed = await printedWithoutDescriptors(
      `import { loadRe2For, re2 } from '${url('../routing/re2.ts')}';`,
      `await loadRe2For({ routes: { a: null, b: { rules: [{ matches: [{ path: { type: 'PathPrefix' } }] }] } } });
       console.log(freed);
       await loadRe2For({ routes: { a: { rules: [{ matches: [{ path: { type: 'RegularExpression' } }] }] } } });
       console.log(freed, re2().RE2JS.matches('a+', 'aa'));`,
    );
    expect(printed).to.equal('false\ntrue true\n');
  });

  it('waits to load its admin pages', async () => {
    const printed = await printedWithoutDescriptors(
      `import { loadAdminApp } from '${url('../admin/admin-app.ts')}';`,
      `const app = await loadAdminApp({}, '127.0.0.1');
       console.log(freed, typeof app.listen);`,
    );
    expect(printed).to.equal('true function\n');
  });

  it('needs none for its admin pages once express is loaded, so none can fail them for good', async () => {
    const printed = await printedWithoutDescriptors(
      `import 'express';
       import { loadAdminApp } from '${url('../admin/admin-app.ts')}';`,
      `const app = await loadAdminApp({}, '127.0.0.1');
       console.log(freed, typeof app.listen);`,
    );
    expect(printed).to.equal('false function\n');
  });
});
