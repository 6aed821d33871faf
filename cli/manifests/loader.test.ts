import { expect } from 'chai';
import { describe, it } from 'mocha';
import { printedWithoutDescriptors } from '../../platform/testing/shortage.ts';

describe('the manifest loader', () => {
  it('waits for a descriptor, since it reads a file only once for each edit', async () => {
    const printed = await printedWithoutDescriptors(
      `import { ManifestLoader } from '${new URL('loader.ts', import.meta.url)}';`,
      `const { manifests } = await new ManifestLoader(['examples/orders-policy.yaml']).load();
       console.log(freed, manifests.size);`,
    );
    expect(printed).to.equal('true 1\n');
  });
});
