import { createLogger, type Logger } from '../../platform/log.ts';
import { shutdownRequested } from '../../platform/shutdown.ts';
import { loadDataplaneConfig } from '../../proxy/runtime/config.ts';
import { startProxy } from '../../proxy/runtime/proxy.ts';
import { UnreadableInput, type Finding } from '../finding.ts';
import { LocalServer } from '../local/server.ts';
import { listFiles, type Listing } from '../manifests/files.ts';
import { ManifestLoader } from '../manifests/loader.ts';
import { edits } from '../manifests/watch.ts';

export interface RunOptions {
  readonly config?: string;
  readonly address: string;
  readonly adminPort: number;
  readonly metricsPort: number;
  readonly workers?: number;
}

async function reload(loader: ManifestLoader, listing: Listing, server: LocalServer, log: Logger): Promise<void> {
  let errors: readonly Finding[];
  try {
    errors = await server.serve(await loader.load(listing));
  } catch (error) {
    if (!(error instanceof UnreadableInput)) throw error;
    errors = error.findings;
  }
  for (const { place, message } of errors) log.error(`${place}: ${message}`);
  if (errors.length === 0) return log.info({ ports: server.ports }, 'reloaded');
  server.onEditRefused(errors);
  log.warn('the edit is not applied; the last good config stays');
}

export async function run(paths: readonly string[], options: RunOptions): Promise<void> {
  const stop = new AbortController();
  const config = loadDataplaneConfig(options.config);
  const log = createLogger(config.logLevel);
  const loader = new ManifestLoader(paths);
  // Taken before the files are read, so that an edit during start-up is not missed.
  const seen = listFiles(paths);
  const manifests = await loader.load(seen);

  void shutdownRequested().then(() => stop.abort());
  const { address, workers = config.workers } = options;
  const proxy = await startProxy({
    config: { ...config, workers },
    log,
    address,
    adminPort: options.adminPort,
    metricsPort: options.metricsPort,
  });
  const server = new LocalServer(proxy, log, config);
  const failures = await server.serve(manifests);
  if (failures.length > 0) throw new Error(failures.map(({ place, message }) => `${place}: ${message}`).join('; '));
  await proxy.firstAnswers();

  if (server.ports.length === 0)
    log.warn('these files have no listener to serve yet; add a Gateway of the class plimsoll');
  log.info({ address, ports: server.ports, adminPort: proxy.adminPort, metricsPort: proxy.metricsPort }, 'serving');

  for await (const listing of edits(paths, seen, stop.signal)) await reload(loader, listing, server, log);
  log.info('draining');
  await proxy.drain();
}
