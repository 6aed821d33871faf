import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { describe, it } from 'mocha';

const MAIN = join(import.meta.dirname, '../main.ts');
const PRINT_MODULES = `data:text/javascript,import { registerHooks } from 'node:module';
  registerHooks({ load(url, context, next) { console.log(url); return next(url, context); } });`;

function proxy(operator: string) {
  const flags = ['--operator', operator, '--operator-name=operator', '--ca-file=absent-ca.crt', `--token-file=${MAIN}`];
  return promisify(execFile)(process.execPath, ['--import', PRINT_MODULES, MAIN, 'proxy', ...flags]).catch((e) => e);
}

describe('plimsoll proxy', () => {
  it('names a file that it cannot read, having loaded no Kubernetes code', async () => {
    const { code, stdout, stderr } = await proxy('127.0.0.1:9444');
    expect([code, stderr.includes('absent-ca.crt')], stderr).to.deep.equal([1, true]);
    const modules = stdout.split('\n');
    expect(modules.filter((url) => url.endsWith('/proxy/runtime/operator-feed.ts'))).to.have.length(1);
    expect(modules.filter((url) => /node_modules\/@?kubernetes|\/operator\/.*\.ts$/.test(url))).to.deep.equal([]);
  });

  it('refuses an address with no port', async () => {
    const { code, stderr } = await proxy('operator');
    expect([code, stderr.includes('HOST:PORT')], stderr).to.deep.equal([1, true]);
  });
});
