import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../support/command.ts';
import { eventually } from '../support/eventually.ts';

/** The bcrypt hash of `password`. */
const HTPASSWD = 'user:$2b$04$abcdefghijklmnopqrstuughE8Ev8uGFaUgY2cNEySvxngrb/Jzdm';

/** A registry on loopback that wants TLS and a password. `env` gives clients both, as `docker login` would. */
export async function startRegistry(folder: string) {
  const [certificate, key, htpasswd, config] = ['tls.crt', 'tls.key', 'htpasswd', 'registry.yaml'].map((name) =>
    join(folder, name),
  ) as [string, string, string, string];
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=registry -addext subjectAltName=IP:127.0.0.1';
  await run('openssl', [...request.split(' '), '-keyout', key, '-out', certificate]);
  writeFileSync(htpasswd, HTPASSWD);
  const settings = {
    version: '0.1',
    log: { accesslog: { disabled: true } },
    storage: { filesystem: { rootdirectory: join(folder, 'registry') } },
    auth: { htpasswd: { realm: 'test', path: htpasswd } },
    http: { addr: '127.0.0.1:0', tls: { certificate, key } },
  };
  writeFileSync(config, JSON.stringify(settings));

  const server = spawn('docker-registry', ['serve', config], { stdio: ['ignore', 'ignore', 'pipe'] });
  process.once('exit', () => server.kill());
  let log = '';
  server.stderr.on('data', (text) => (log += text));
  const host = await eventually(async () => {
    const address = /listening on (127\.0\.0\.1:\d+)/.exec(log)?.[1];
    if (!address) throw new Error(`the registry is not listening:\n${log}`);
    return address;
  });
  writeFileSync(join(folder, 'config.json'), JSON.stringify({ auths: { [host]: { auth: btoa('user:password') } } }));

  async function get(path: string) {
    const accept = 'Accept: application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json';
    const options = ['--fail', '--cacert', certificate, '--user', 'user:password', '--header', accept];
    return (await run('curl', [...options, `https://${host}/v2/${path}`])).stdout;
  }

  return { host, get, env: { DOCKER_CONFIG: folder, SSL_CERT_FILE: certificate }, stop: () => server.kill() };
}
