import { createHash } from 'node:crypto';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { after, before, describe, it } from 'mocha';
import { parse, parseAllDocuments } from 'yaml';
import manifest from '../../package.json' with { type: 'json' };
import { attempt, run } from '../support/command.ts';
import { helm } from '../support/helm.ts';
import { startRegistry } from './registry.ts';

const { version } = manifest;
const TAG = `v${version}`;
/** npm's name for each architecture, and its number in an ELF header. */
const ARCHITECTURES = { amd64: { cpu: 'x64', machine: 62 }, arm64: { cpu: 'arm64', machine: 183 } };
const [NATIVE, FOREIGN] = process.arch === 'x64' ? ['amd64', 'arm64'] : ['arm64', 'amd64'];

const buildah = async (...args: string[]) => (await run('buildah', args)).stdout.trim();
const digestOf = (text: string) => `sha256:${createHash('sha256').update(text).digest('hex')}`;

describe('hack/release', () => {
  const folder = mkdtempSync(join(tmpdir(), 'plimsoll-release-'));
  const containers: string[] = [];
  let registry, image, outputs;

  const release = (tag = TAG, name = `${registry.host}/Some-Owner/Gateway`, script = 'hack/release') =>
    attempt(script, [tag, name, '--volume', `${process.env.NPM_CACHE}:/npm-cache`]);

  async function refusal(...args: Parameters<typeof release>) {
    const { ok, stdout, stderr } = await release(...args);
    expect({ ok, stdout }).to.eql({ ok: false, stdout: '' });
    return stderr;
  }

  /** The foreign half holds no program, so a build that runs anything in it fails. */
  async function pushBase(name: string) {
    const empty = await buildah('from', 'scratch');
    await buildah('config', '--arch', FOREIGN, empty);
    await buildah('copy', empty, '.npmrc', '/foreign');
    const foreign = await buildah('commit', '--quiet', '--rm', '--timestamp=0', empty);
    const index = await buildah('manifest', 'create', `localhost/base:${process.pid}`);
    for (const one of [process.env.STAND_IN_BASE, foreign]) {
      await buildah('manifest', 'add', index, `containers-storage:${one}`);
    }
    await buildah('manifest', 'push', '--all', '--rm', index, `docker://${name}`);
  }

  async function pull(architecture: string) {
    const name = `${image}@${outputs['image-digest']}`;
    const container = await buildah('from', '--quiet', '--pull-always', `--platform=linux/${architecture}`, name);
    containers.push(container);
    return container;
  }

  /** The images of the operator, the test's pod and the proxies, in the pulled chart. */
  async function imagesWith(...flags: string[]) {
    const text = await helm('template', 'plimsoll', join(folder, `plimsoll-${version}.tgz`), ...flags);
    const objects = parseAllDocuments(text).map((document) => document.toJS());
    const ofKind = (kind: string) => objects.find((object) => object?.kind === kind);
    return [
      ofKind('Deployment').spec.template.spec.containers[0].image,
      ofKind('Pod').spec.containers[0].image,
      parse(ofKind('ConfigMap').data['operator.yaml']).dataplane.image,
    ];
  }

  before(async () => {
    registry = await startRegistry(folder);
    image = `${registry.host}/some-owner/gateway`;
    Object.assign(process.env, registry.env, { BASE_IMAGE: `${registry.host}/base:1` });
  });

  after(async () => {
    registry?.stop();
    if (containers.length > 0) await buildah('rm', ...containers);
    rmSync(folder, { recursive: true });
  });

  it("refuses a tag that is not the package's version", async () => {
    for (const tag of ['v9.9.9', version, `${TAG}-rc.1`, '']) {
      expect(await refusal(tag)).to.include(`package.json is ${version}, so the tag must be ${TAG}, not ${tag}`);
    }
  });

  for (const field of ['version', 'appVersion']) {
    it(`refuses a tag that is not the chart's ${field}`, async () => {
      const tree = join(folder, field);
      const chart = 'charts/plimsoll/Chart.yaml';
      for (const path of ['hack/release', 'package.json', chart]) cpSync(path, join(tree, path));
      writeFileSync(
        join(tree, chart),
        readFileSync(chart, 'utf8').replace(`\n${field}: ${version}`, `\n${field}: 0.0.1`),
      );
      expect(await refusal(TAG, image, join(tree, 'hack/release'))).to.include(`the ${field} in Chart.yaml is 0.0.1`);
    });
  }

  it('refuses a name that has a tag or a scheme', async () => {
    for (const name of [`${image}:latest`, `oci://${image}`]) {
      expect(await refusal(TAG, name)).to.include('is not REGISTRY/NAME');
    }
  });

  it('stops when the build fails, and publishes nothing', async () => {
    expect(await refusal()).to.include('manifest unknown');
    expect(JSON.parse(await registry.get('_catalog')).repositories).to.eql([]);
  });

  describe('on the right tag', () => {
    before(async () => {
      await pushBase(process.env.BASE_IMAGE!);
      const { ok, stdout, stderr } = await release();
      expect(ok, stderr).to.equal(true);
      const lines = stdout.trim().split('\n');
      outputs = Object.fromEntries(lines.map((line) => line.split('=')));
      await helm('pull', `oci://${outputs.chart}`, '--version', version, '--destination', folder);
    });

    it('publishes under the name in lower case, and prints the digests that the registry has', async () => {
      const index = await registry.get(`some-owner/gateway/manifests/${version}`);
      expect(outputs).to.eql({
        image,
        'image-digest': digestOf(index),
        chart: `${image}/charts/plimsoll`,
        'chart-digest': digestOf(await registry.get(`some-owner/gateway/charts/plimsoll/manifests/${version}`)),
      });
      const platforms = JSON.parse(index).manifests.map(({ platform }) => `${platform.os}/${platform.architecture}`);
      expect(platforms).to.have.members(['linux/amd64', 'linux/arm64']);
    });

    it('prints what the workflow attests', () => {
      const workflow = readFileSync('.github/workflows/release.yaml', 'utf8');
      expect(workflow.match(/(?<=steps\.release\.outputs\.)[\w-]+/g)).to.have.members(Object.keys(outputs));
    });

    for (const [architecture, { cpu, machine }] of Object.entries(ARCHITECTURES)) {
      it(`gives the ${architecture} image its own base and koffi, and no development package`, async () => {
        const container = await pull(architecture);
        const { OCIv1 } = JSON.parse(await buildah('inspect', container));
        expect(OCIv1.architecture).to.equal(architecture);
        expect(OCIv1.config).to.deep.include({ User: '65532:65532', Entrypoint: ['node', '/app/dist/cli/main.js'] });

        const root = await buildah('mount', container);
        const list = (path: string) => readdirSync(join(root, path));
        expect(list('').includes('foreign')).to.equal(architecture === FOREIGN);
        expect(list('app/dist/cli')).to.include('main.js');
        expect(list('app/node_modules')).to.include('koffi').and.not.include('typescript');
        expect(list('app/node_modules/@koromix')).to.eql([`koffi-linux-${cpu}`]);
        const addon = readFileSync(join(root, `app/node_modules/@koromix/koffi-linux-${cpu}/linux_${cpu}/koffi.node`));
        expect(addon.readUInt16LE(18)).to.equal(machine);
      });
    }

    it("publishes an image that runs, on this machine's architecture", async () => {
      const container = await pull(NATIVE);
      const node = (...args: string[]) => buildah('run', container, '--', 'node', ...args);
      expect(await node('/app/dist/cli/main.js', '--version')).to.equal(version);
      expect(await node('--print', 'require("koffi").version')).to.equal(manifest.dependencies.koffi);
    });

    it("makes that image the chart's default, by digest", async () => {
      expect(await imagesWith()).to.eql(Array(3).fill(`${image}@${outputs['image-digest']}`));
    });

    it("keeps that digest out of the chart's values, which `helm upgrade --reuse-values` carries on", async () => {
      const values = await helm('show', 'values', join(folder, `plimsoll-${version}.tgz`));
      expect(values).to.equal(readFileSync('charts/plimsoll/values.yaml', 'utf8').trim());
    });

    it('uses an image that the values name instead', async () => {
      const digest = digestOf('another');
      for (const [values, expected] of [
        ['image.repository=mine', `mine:${version}`],
        ['image.repository=mine,image.tag=fix', 'mine:fix'],
        ['image.tag=fix', `${image}:fix`],
        [`image.digest=${digest}`, `${image}@${digest}`],
        [`image.repository=${image}`, `${image}@${outputs['image-digest']}`],
      ]) {
        expect(await imagesWith('--set', values), values).to.eql(Array(3).fill(expected));
      }
    });

    it('refuses to replace a published version', async () => {
      expect(await refusal()).to.include('is already published');
    });
  });
});
