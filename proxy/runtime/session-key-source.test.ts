import { execFile } from 'node:child_process';
import { mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { afterEach, describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import { startPods } from '../testing/backends.ts';
import { startGateway } from '../testing/gateway.ts';
import { Jar, times } from '../testing/jar.ts';
import { cluster, route, rule, sticky } from '../testing/snapshots.ts';
import { onTeardown, teardown } from '../testing/teardown.ts';

const service = async () => [route(rule({ a: 1 })), cluster('a', await startPods('a', 2), sticky())];

function keyFile(text) {
  const folder = mkdtempSync(join(tmpdir(), 'plimsoll-'));
  onTeardown(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'key'), text);
  return join(folder, 'key');
}

describe('the session key', () => {
  afterEach(teardown);

  it('is temporary without any source, shared by the workers, and warned of once', async () => {
    const [entries, jar] = [await service(), new Jar()];
    const gateway = await startGateway(entries, { key: null, workers: 3 });
    await gateway.send('/', { jar });
    await gateway.load(entries);
    expect((await Promise.all(times(30, () => gateway.send('/', { jar })))).flatMap(({ cookies }) => cookies)).to.eql(
      [],
    );
    expect(gateway.logged).to.eql([
      'session persistence using auto-generated key; configure sharedSecret or sharedSecretFile for multi-replica deployments',
    ]);
  });

  it('is shared by replicas that read it from files, however those end', async () => {
    const [entries, jar, key] = [await service(), new Jar(), 'k'.repeat(32)];
    const [a, b] = await Promise.all(
      [key, ` ${key}\r\n`].map((text) => startGateway(entries, { key: null, sessionKeyFile: keyFile(text) })),
    );
    await a.send('/', { jar });
    expect([(await b.send('/', { jar })).cookies, b.logged]).to.eql([[], []]);
  });

  it('is an error at start when its file is missing or short', async () => {
    const failure = (sessionKeyFile) => startGateway([], { sessionKeyFile }).catch((error) => error.message);
    expect(await failure('/no/such/key')).to.include('cannot read the session key file /no/such/key');
    expect(await failure(keyFile('short'))).to.include('session key of 5 characters');
  });

  it('follows its file, and outlasts a bad edit', async () => {
    const [jar, key] = [new Jar(), 'k'.repeat(32)];
    const sessionKeyFile = keyFile(key);
    const gateway = await startGateway(await service(), { key: null, sessionKeyFile });
    const { pod } = await gateway.send('/', { jar });
    writeFileSync(sessionKeyFile, 'short');
    await until(() => gateway.logged.some((line) => line.includes('the previous key stays in use')));
    expect(await gateway.send('/', { jar })).to.deep.include({ pod, cookies: [] });
    writeFileSync(sessionKeyFile, `${'n'.repeat(32)}\n${key}\n`);
    await until(async () => (await gateway.send('/', { jar })).cookies.length > 0);
    expect([(await gateway.send('/', { jar })).pod, jar.headers.cookie.split('.').length]).to.eql([pod, 2]);
  });

  it("follows an editor's rename-on-save, with Windows line ends", async () => {
    const [jar, key] = [new Jar(), 'k'.repeat(32)];
    const sessionKeyFile = keyFile(key);
    const gateway = await startGateway(await service(), { key: null, sessionKeyFile });
    const { pod } = await gateway.send('/', { jar });
    writeFileSync(`${sessionKeyFile}.tmp`, `${'n'.repeat(32)}\r\n${key}\r\n`);
    renameSync(`${sessionKeyFile}.tmp`, sessionKeyFile);
    await until(async () => (await gateway.send('/', { jar })).cookies.length > 0);
    expect([(await gateway.send('/', { jar })).pod, jar.headers.cookie.split('.').length]).to.eql([pod, 2]);
  });

  it('takes up a change that came while there was no descriptor to read it with', async () => {
    const program = `
      import { closeSync, openSync, writeSync } from 'node:fs';
      import { SessionKeySource } from '${new URL('session-key-source.ts', import.meta.url)}';
      const held = [openSync(process.argv[1], 'r+')];
      const editing = setInterval(() => writeSync(held[0], 'n', 0), 100);
      const onError = () => {
        clearInterval(editing);
        setTimeout(() => held.splice(0).forEach((fd) => closeSync(fd)), 1200);
      };
      const source = new SessionKeySource(process.argv[1], { error: onError });
      source.follow(() => (console.log(source.current().reveal()[0]), process.exit()));
      setTimeout(() => {}, 8000);
      try { for (;;) held.push(openSync('/dev/null')); } catch {}`;
    const node = [process.execPath, '--input-type=module', '-e', program, keyFile('k'.repeat(32))];
    const { stdout } = await promisify(execFile)('sh', ['-c', 'ulimit -n 100 && exec "$@"', 'sh', ...node]);
    expect(stdout).to.equal('n\n');
  });
});
