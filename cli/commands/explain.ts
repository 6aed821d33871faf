import type { Command } from 'commander';
import { printable, printableJson } from '../../platform/printable.ts';
import type { Explanation } from '../../proxy/explain/explanation.ts';
import { BadQuestion, parseQuestion, type Asked } from '../../proxy/explain/question.ts';
import { explanationText } from '../../proxy/explain/text.ts';
import { explainFromAdmin } from '../explain/from-admin.ts';
import { requireNode24, type GatewayName } from '../replicas/gateway-name.ts';

export interface ExplainOptions {
  readonly method?: string;
  readonly header?: readonly string[];
  readonly sourceIp?: string;
  readonly filename?: readonly string[];
  readonly config?: string;
  readonly admin?: string;
  readonly gateway?: GatewayName;
  readonly context?: string;
  readonly output: 'text' | 'json';
}

function splitHeader(line: string): [string, string] {
  const colon = line.indexOf(':');
  if (colon < 1) throw new BadQuestion("give each header as -H 'name: value'");
  return [line.slice(0, colon), line.slice(colon + 1)];
}

function adminUrl(text: string): URL {
  const url = URL.parse(text.includes('://') ? text : `http://${text}`);
  if (url && ['http:', 'https:'].includes(url.protocol)) return url;
  throw new BadQuestion('give --admin a URL, such as http://127.0.0.1:19080');
}

function failedToAsk(source: string): (error: Error) => never {
  return (error) => {
    throw error instanceof BadQuestion ? error : new Error(`cannot ask ${source}: ${error.message}`, { cause: error });
  };
}

/** The translator and the Kubernetes client are slow to load, so each is imported only when it is needed. */
async function getExplanation(asked: Asked, options: ExplainOptions): Promise<Explanation> {
  const { filename, config, admin, gateway, context } = options;
  const question = parseQuestion(asked);
  if (filename) return (await import('../explain/from-files.ts')).explainFromFiles(question, filename, config);
  if (admin !== undefined) {
    const url = adminUrl(admin);
    return explainFromAdmin(asked, { url }).catch(failedToAsk(url.origin));
  }
  if (gateway === undefined) throw new BadQuestion('give one of -f PATH, --admin URL or --gateway NAMESPACE/NAME');
  requireNode24('use --admin');
  const { explainFromGateway } = await import('../explain/from-gateway.ts');
  return explainFromGateway(asked, gateway, context).catch(failedToAsk(`Gateway ${gateway.namespace}/${gateway.name}`));
}

export async function explain(url: string, options: ExplainOptions, command: Command): Promise<void> {
  const { method, header = [], sourceIp, output } = options;
  try {
    const explanation = await getExplanation({ url, method, headers: header.map(splitHeader), sourceIp }, options);
    process.stdout.write(output === 'json' ? `${printableJson(explanation)}\n` : explanationText(explanation));
  } catch (error) {
    if (error instanceof BadQuestion) command.error(`error: ${printable(error.message)}`);
    throw error;
  }
}
