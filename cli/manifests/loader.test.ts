import { rmSync } from 'node:fs';
import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { printedWithoutDescriptors } from '../../platform/testing/shortage.ts';
import { route } from '../testing/manifests.ts';
import { Sandbox } from '../testing/sandbox.ts';
import { ManifestLoader } from './loader.ts';

const url = (path) => new URL(path, import.meta.url);

describe('the manifest loader', () => {
  let box;
  beforeEach(() => (box = new Sandbox()).write({ 'route.yaml': route() }));
  afterEach(() => box.close());

  for (const [what, name] of Object.entries({ file: 'route.yaml', folder: '.' })) {
    it(`waits for a descriptor, since it reads a ${what} only once for each edit`, async () => {
      const printed = await printedWithoutDescriptors(
        `import { ManifestLoader } from '${url('loader.ts')}';`,
        `const { manifests } = await new ManifestLoader([${JSON.stringify(box.path(name))}]).load();
         console.log(freed, manifests.size);`,
      );
      expect(printed).to.equal('true 1\n');
    });
  }

  it('is told of no edit for want of a descriptor', async () => {
    const printed = await printedWithoutDescriptors(
      `import { edits, fingerprint } from '${url('watch.ts')}';
       const paths = [${JSON.stringify(box.folder)}];
       const seen = fingerprint(paths);`,
      `setTimeout(() => openSync('/dev/null'), 50);
       console.log((await edits(paths, seen, AbortSignal.timeout(500)).next()).done);`,
    );
    expect(printed).to.equal('true\n');
  });

  for (const [how, spoil] of Object.entries({
    missing: () => rmSync(box.path('route.yaml')),
    'not YAML': () => box.write({ 'route.yaml': 'kind: [' }),
  })) {
    it(`does not take an emptied file for a removal after it was ${how}`, async () => {
      const loader = new ManifestLoader([box.path('route.yaml')]);
      const count = () =>
        loader.load().then(
          ({ manifests }) => manifests.size,
          () => 'refused',
        );
      expect(await count()).to.equal(1);
      spoil();
      expect(await count()).to.equal('refused');
      box.write({ 'route.yaml': '' });
      expect(await count()).to.equal(1);
    });
  }
});
