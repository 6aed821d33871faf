// Compiles the chart's schema of `dataplane.config` to plain code, so that the proxy need not load ajv.
import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import standalone from 'ajv/dist/standalone/index.js';
import { PER_GATEWAY } from './gateway-config.ts';

const SOURCE = 'charts/plimsoll/values.schema.json';

interface Schema {
  properties: Record<string, Schema>;
  required?: string[];
  definitions?: object;
}

export function proxyConfigFiles(): Record<string, string> {
  const chart = JSON.parse(readFileSync(SOURCE, 'utf8')) as Schema;
  const config = chart.properties.dataplane!.properties.config!;
  // Only the operator needs the shutdown times to be given, for the pods' grace period. The proxy has defaults.
  delete config.required;
  delete config.properties.shutdown!.required;
  // Outside a pod, a path may be relative. The proxy parses addresses, which the chart's patterns only approximate.
  // Its file need not be a ConfigMap, so a URL may hold a password.
  const text = { type: 'string' };
  const definitions = { ...chart.definitions, path: text, cidr: text, ipAddress: text, storeUrl: text };

  const ajv = new Ajv({
    code: { source: true, esm: true, lines: true },
    verbose: true,
    messages: false,
    strictTypes: false,
    keywords: [PER_GATEWAY],
  });
  const used = Object.entries(definitions).filter(([name]) => JSON.stringify(config).includes(`/definitions/${name}"`));
  const code = standalone.default(ajv, ajv.compile({ ...config, definitions: Object.fromEntries(used) }));
  return {
    'proxy/runtime/config-schema.generated.ts': `// Generated from ${SOURCE} by \`npm run generate\`. Do not edit.\n// @ts-nocheck\n${code}\n`,
  };
}
