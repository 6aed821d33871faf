import { execFileSync } from 'node:child_process';
import { setDefaultCACertificates } from 'node:tls';
import { pathWith } from '../tool.ts';

let made: { cert: string; key: string } | undefined;

/** One P-256 key pair for 127.0.0.1 and localhost. From the first call on, this process trusts it and no other. */
export function certificate(): { cert: string; key: string } {
  if (made) return made;
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=localhost';
  const names = ['-addext', 'subjectAltName=DNS:localhost,IP:127.0.0.1'];
  const options = { encoding: 'utf8', stdio: 'pipe', env: { PATH: pathWith('openssl') } } as const;
  const [key, cert] = execFileSync('openssl', [...request.split(' '), ...names], options).split(/(?=-----BEGIN)/);
  setDefaultCACertificates([cert!]);
  return (made = { cert: cert!, key: key! });
}
