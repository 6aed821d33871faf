import { importsOf, type Import } from './imports.ts';

/** The folders that ship, and the others that each may import. */
const MAY_IMPORT: Record<string, string[]> = {
  crds: [],
  platform: [],
  snapshot: [],
  webhook: ['crds', 'platform'],
  operator: ['crds', 'snapshot', 'platform'],
  proxy: ['snapshot', 'platform'],
  cli: ['crds', 'snapshot', 'platform', 'webhook', 'operator', 'proxy'],
};

export const SHIPPED_FOLDERS = Object.keys(MAY_IMPORT);

const TEST_CODE = /\.test\.ts$|\/testing\//;
const KUBERNETES_CODE = /^(@?kubernetes|crds\/|operator\/|webhook\/)/;
const SOCKET_MODULES = /^node:(net|tls|dgram)$/;

/** The proxy's folders, from the top down. Each may import only those on later lines. */
const PROXY_STACK = [
  ['runtime'],
  ['admin'],
  ['explain'],
  ['streams'],
  ['requests'],
  ['tracing'],
  ['telemetry'],
  ['health'],
  ['upstream', 'sessions', 'filters', 'dns'],
  ['balancing', 'routing'],
  ['stats', 'http1', 'http2'],
  ['http'],
  ['transport'],
  ['budget'],
];

/** Every command starts here, and loads its own code lazily. */
const DISPATCHER = 'cli/main.ts';
const PROXY_COMMAND = 'cli/commands/proxy.ts';

type Graph = ReadonlyMap<string, readonly Import[]>;

function folderOf(file: string): string {
  return file.split('/', 1)[0]!;
}

function stackObjection(file: string, target: string): string | undefined {
  const [from, to] = [file.split('/')[1]!, target.split('/')[1]!];
  const [upper, lower] = [from, to].map((part) => PROXY_STACK.findIndex((level) => level.includes(part)));
  if (upper! < 0 || lower! < 0) return 'each part of the proxy needs a place in PROXY_STACK';
  return from === to || upper! < lower! ? undefined : `proxy/${to}/ is not below proxy/${from}/`;
}

function objection(
  file: string,
  { target, isFile, kind }: Import,
  dependencies: readonly string[],
): string | undefined {
  const from = folderOf(file);
  if (!isFile) {
    if (target === 'node:http2') return 'HTTP/2 is spoken by proxy/http2/, and only tests use that of Node';
    if (from === 'proxy' && KUBERNETES_CODE.test(target)) return 'the proxy knows nothing of Kubernetes';
    if (from === 'proxy' && SOCKET_MODULES.test(target) && !file.startsWith('proxy/transport/')) {
      return 'only proxy/transport/ may use sockets';
    }
    if (target === 'koffi' && !file.startsWith('proxy/transport/linux/')) {
      return 'only proxy/transport/linux/ may make foreign calls';
    }
    const installed = kind === 'type' || target.startsWith('node:') || dependencies.includes(target);
    return installed ? undefined : 'it is not among the dependencies in package.json';
  }
  if (TEST_CODE.test(target)) return 'test code is not shipped';
  const to = folderOf(target);
  if (to === 'proxy' && from === 'proxy') return stackObjection(file, target);
  if (to === from || target === 'package.json') return undefined;
  return MAY_IMPORT[from]?.includes(to) ? undefined : `${from}/ may not import ${to}/`;
}

/** The Kubernetes client alone would cost every proxy some 85 MB, however indirectly it were reached. */
function kubernetesInProxy(graph: Graph): string[] {
  const entries = [...graph.keys()].filter((file) => folderOf(file) === 'proxy');
  const chains = new Map([DISPATCHER, PROXY_COMMAND, ...entries].map((file) => [file, file]));
  const problems: string[] = [];
  for (const [file, chain] of chains) {
    for (const { target, kind } of graph.get(file) ?? []) {
      if (kind === 'type' || (kind === 'dynamic' && file === DISPATCHER)) continue;
      if (KUBERNETES_CODE.test(target)) problems.push(`the proxy would load Kubernetes code: ${chain} → ${target}`);
      else if (!chains.has(target)) chains.set(target, `${chain} → ${target}`);
    }
  }
  return problems;
}

/** `sources` holds the text of each file by its path from the project's root. */
export function importProblems(sources: Record<string, string>, dependencies: readonly string[]): string[] {
  const graph: Graph = new Map(
    Object.entries(sources)
      .filter(([file]) => !TEST_CODE.test(file))
      .map(([file, source]) => [file, importsOf(file, source)]),
  );
  const misdirected = [...graph].flatMap(([file, imports]) =>
    imports.flatMap((imported) => {
      const reason = objection(file, imported, dependencies);
      return reason ? [`${file} imports ${imported.target}: ${reason}`] : [];
    }),
  );
  return [...misdirected, ...kubernetesInProxy(graph)];
}
