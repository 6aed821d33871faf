#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { printable } from '../platform/printable.ts';
import { standardError } from '../platform/standard-error.ts';
import { ADMIN_PORT, METRICS_PORT } from '../snapshot/ports.ts';
import { describeFinding, UnreadableInput } from './finding.ts';
import { gatewayName } from './replicas/gateway-name.ts';

/** Also for a wrong command line, so that 1 from `check` always means that an object has a problem. */
const EXIT_BAD_INPUT = 2;

/** Not the admin port, which `plimsoll run` or a port-forward may hold. */
const DASHBOARD_PORT = 19_070;

function readVersion(): string {
  // The compiled file lies one folder deeper, in dist/.
  const file = new URL(import.meta.url.endsWith('.ts') ? '../package.json' : '../../package.json', import.meta.url);
  return (JSON.parse(readFileSync(file, 'utf8')) as { version: string }).version;
}

function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
}

function ipAddress(text: string): string {
  if (isIP(text)) return text;
  throw new InvalidArgumentError('Give an IP address, such as 127.0.0.1 or 0.0.0.0.');
}

function objectKey(text: string): { namespace: string; name: string } {
  const [, namespace, name] = /^([a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?)\/([a-z0-9][-a-z0-9.]{0,252})$/.exec(text) ?? [];
  if (namespace && name) return { namespace, name };
  throw new InvalidArgumentError('Give a namespace and a name, such as edge/public.');
}

function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

const program = new Command('plimsoll')
  .description('A Kubernetes Gateway API implementation with sticky sessions, load balancing and exact limits')
  .version(readVersion())
  .configureOutput({ outputError: (text, write) => write(text.replace(/^error/, 'plimsoll')) })
  .exitOverride();

// Each command is loaded when it is chosen: the Kubernetes client alone takes half a second to load.
program
  .command('run')
  .description('serve the Gateways in manifest files, with no cluster, and follow edits')
  .argument('<path...>', 'YAML or JSON files, or folders of them')
  .option('--config <file>', 'data plane config, shaped like the Helm values')
  .option('--address <ip>', 'the address to listen on', ipAddress, '127.0.0.1')
  .option('--admin-port <port>', 'the port of the live page; 0 takes a free one', wholeNumber(0, 65_535), ADMIN_PORT)
  .option('--metrics-port <port>', 'the port of /healthz, /readyz and /metrics', wholeNumber(0, 65_535), METRICS_PORT)
  .option('--workers <count>', 'worker threads (default: from the config, else by CPUs)', wholeNumber(1, 64))
  .action(async (paths, options) => (await import('./commands/run.ts')).run(paths, options));

program
  .command('check')
  .description('print the status that each object in manifest files would get')
  .argument('<path...>', 'YAML or JSON files, folders of them, or - for standard input')
  .option('--config <file>', 'Helm values or data plane config, for its external_names')
  .addOption(new Option('-o, --output <format>', 'how to print it').choices(['text', 'json']).default('text'))
  .addHelpText(
    'after',
    '\nExits with 0 if every object is accepted and resolved, 1 if not, 2 if the input cannot be read.',
  )
  .action(async (paths, options) => (await import('./commands/check.ts')).check(paths, options));

program
  .command('explain')
  .description('tell where a request would go, and why, without sending it')
  .argument('<url>', "http, https, tcp, tls or udp, with the listener's port")
  .option('-X, --method <method>', 'the method (default: GET)')
  .option('-H, --header <header>', "a header, as 'name: value'; may be repeated", repeated)
  .option('--source-ip <ip>', "the peer's address (default: 127.0.0.1)", ipAddress)
  .option('-f, --filename <path>', 'read manifests from a file, a folder or -; may be repeated', repeated)
  .addOption(new Option('--admin <url>', "ask a running proxy's admin port").conflicts(['filename', 'gateway']))
  .addOption(
    new Option('--gateway <namespace/name>', "ask all of a Gateway's replicas, in the cluster")
      .argParser(gatewayName)
      .conflicts('filename'),
  )
  .addOption(new Option('--config <file>', 'with -f: data plane config, as for run').conflicts(['admin', 'gateway']))
  .addOption(
    new Option('--context <name>', "with --gateway: the kubeconfig's context").conflicts(['filename', 'admin']),
  )
  .addOption(new Option('-o, --output <format>', 'how to print it').choices(['text', 'json']).default('text'))
  .action(async (url, options, command) => (await import('./commands/explain.ts')).explain(url, options, command));

program
  .command('migrate')
  .description("print the routes, policies and filters that serve as ingress-nginx's Ingresses do")
  .argument('<path...>', 'Ingresses with their Services: files, folders, or - for standard input')
  .option('--gateway <namespace/name>', 'attach to this Gateway, and print none', objectKey)
  .option('--ingress-class <name>', 'the class to migrate (default: nginx, and Ingresses with no class)')
  .addOption(
    new Option('--default-ssl-certificate <namespace/name>', "the Secret in the controller's flag of this name")
      .argParser(objectKey)
      .conflicts('gateway'),
  )
  .option('--default-cluster-issuer <name>', "cert-manager's default issuer, for kubernetes.io/tls-acme")
  .addOption(new Option('-o, --output <format>', 'how to print it').choices(['yaml', 'json']).default('yaml'))
  .addHelpText(
    'after',
    '\nExits with 0 if all was carried, 1 if something needs a person, 2 if the input cannot be read.',
  )
  .action(async (paths, options) => (await import('./commands/migrate.ts')).migrate(paths, options));

program
  .command('dashboard')
  .description("serve the live page for all of a Gateway's replicas together, on 127.0.0.1")
  .requiredOption('--gateway <namespace/name>', 'a Gateway in the cluster', gatewayName)
  .option('--context <name>', "the kubeconfig's context")
  .option('--port <port>', 'the port of the page; 0 takes a free one', wholeNumber(0, 65_535), DASHBOARD_PORT)
  .action(async (options, command) => (await import('./commands/dashboard.ts')).dashboard(options, command));

program
  .command('operator')
  .description('run the operator and its webhook, in a cluster')
  .requiredOption('--config <file>', 'the settings that the Helm chart writes')
  .action(async (options) => (await import('./commands/operator.ts')).runOperator(options));

program
  .command('proxy')
  .description("run one of a Gateway's proxies, in a cluster")
  .option('--config <file>', 'data plane config, shaped like the Helm values')
  .requiredOption('--operator <host:port>', 'where the operator serves snapshots')
  .requiredOption('--operator-name <name>', "the name in the operator's TLS certificate")
  .requiredOption('--ca-file <file>', 'the certificate authorities to trust for the operator')
  .requiredOption('--token-file <file>', 'the ServiceAccount token that identifies this proxy')
  .action(async (options) => {
    const onStarted = (await import('../platform/young-generation.ts')).holdYoungGenerations();
    await (await import('./commands/proxy.ts')).runProxy(options, onStarted);
  });

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode && EXIT_BAD_INPUT;
  else if (error instanceof UnreadableInput) {
    console.error(error.findings.map(describeFinding).join('\n'));
    process.exitCode = EXIT_BAD_INPUT;
  } else {
    standardError().write(`plimsoll: ${printable(error instanceof Error ? error.message : String(error))}\n`);
    // A command that failed half-way may have left servers open.
    process.exit(1);
  }
}
