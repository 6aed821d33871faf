import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const START_TIMEOUT_MS = 60_000;

async function fetchWhole(url: string): Promise<{ status: number }> {
  // A connection that was opened too early may never see the server's config.
  const response = await fetch(url, { headers: { connection: 'close' }, signal: AbortSignal.timeout(5000) });
  await response.arrayBuffer();
  return response;
}

/** A program that serves HTTP on this machine until it is disposed of. */
export class LocalServer implements AsyncDisposable {
  readonly url: string;
  /** All that it has printed, and how it ended. */
  output = '';
  readonly #child: ChildProcess;
  readonly #closed: Promise<unknown>;

  /** Resolves once `url` answers 200. */
  static async start(
    url: string,
    command: readonly string[],
    env = process.env,
    ask = fetchWhole,
  ): Promise<LocalServer> {
    const server = new LocalServer(url, command, env);
    const deadline = performance.now() + START_TIMEOUT_MS;
    while (!(await server.#answers(ask))) {
      if (!server.running || performance.now() > deadline) {
        await server[Symbol.asyncDispose]();
        throw new Error(`${command.join(' ')} does not serve ${url}:\n${server.output}`);
      }
      await sleep(100);
    }
    return server;
  }

  private constructor(url: string, [program, ...args]: readonly string[], env: NodeJS.ProcessEnv) {
    this.url = url;
    this.#child = spawn(program!, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
    this.#closed = once(this.#child, 'close').catch((error: Error) => (this.output += error.message));
    this.#child.on('exit', (code, signal) => (this.output += `It ended with ${signal ?? `status ${code}`}.\n`));
    for (const stream of [this.#child.stdout!, this.#child.stderr!]) {
      stream.setEncoding('utf8').on('data', (text: string) => (this.output += text));
    }
  }

  get pid(): number {
    return this.#child.pid!;
  }

  get running(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  /** A size from its status in /proc, such as `VmRSS`. 0 while it is exiting. */
  memoryBytes(field: string): number {
    const status = readFileSync(`/proc/${this.pid}/status`, 'utf8');
    return 1024 * Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1] ?? 0);
  }

  async #answers(ask: typeof fetchWhole): Promise<boolean> {
    try {
      return (await ask(this.url)).status === 200;
    } catch {
      return false;
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#child.kill('SIGKILL');
    await this.#closed;
  }
}
