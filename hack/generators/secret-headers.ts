// Copies the chart's list of headers that are never logged to the proxy and the validator, which share no code.
import { readFileSync } from 'node:fs';

const SOURCE = 'charts/plimsoll/files/secret-headers.txt';

export function secretHeaderFiles(): Record<string, string> {
  const patterns = readFileSync(SOURCE, 'utf8').match(/^[^#\n].*/gm)!;
  const code = `// Generated from ${SOURCE} by \`npm run generate\`. Do not edit.\nexport const SECRET_HEADER = /${patterns.join('|')}/i;\n`;
  return { 'crds/secret-headers.generated.ts': code, 'proxy/runtime/secret-headers.generated.ts': code };
}
