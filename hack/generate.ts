// Writes every generated file. With --check, it only reports those that are out of date.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { annotationFiles } from './generators/annotations.ts';
import { crdFiles } from './generators/crds.ts';
import { gatewayConfigFiles } from './generators/gateway-config.ts';
import { proxyConfigFiles } from './generators/proxy-config.ts';
import { secretHeaderFiles } from './generators/secret-headers.ts';

function write(outputs: Record<string, string>): void {
  for (const [path, text] of Object.entries(outputs)) {
    if (existsSync(path) && readFileSync(path, 'utf8') === text) continue;
    if (process.argv.includes('--check')) {
      console.error(`${path} is out of date: run \`npm run generate\``);
      process.exitCode = 1;
    } else writeFileSync(path, text);
  }
}

// It writes part of a CRD, so it comes first.
write(gatewayConfigFiles());
write({ ...(await crdFiles()), ...proxyConfigFiles(), ...secretHeaderFiles(), ...annotationFiles() });
// It imports the list of kinds that was just written.
const { manifestFieldFiles } = await import('./generators/manifest-fields.ts');
write(manifestFieldFiles());
