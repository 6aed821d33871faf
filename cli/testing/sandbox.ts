import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, get } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export const ROOT = join(import.meta.dirname, '../..');
const MAIN = join(ROOT, 'cli/main.ts');

/** A folder, and the processes and servers of one test. */
export class Sandbox {
  folder = mkdtempSync(join(tmpdir(), 'plimsoll-test-'));
  #processes: any[] = [];
  #servers = [];

  path(name) {
    return join(this.folder, name);
  }

  write(files) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), content);
    }
  }

  /** `until(condition)` waits for the condition, and fails with the output if the process ends first. */
  start(program, args, input = '', env = {}) {
    const child = spawn(program, args, { cwd: this.folder, env: { ...process.env, ...env } });
    child.stdin.on('error', () => {}).end(input);
    const running = { child, stdout: '', stderr: '', code: undefined };
    for (const stream of ['stdout', 'stderr'])
      child[stream].setEncoding('utf8').on('data', (chunk) => (running[stream] += chunk));
    running.ended = once(child, 'close').then(([code]) => Object.assign(running, { code }));
    running.until = async (condition) => {
      while (!(await condition())) {
        if (running.code !== undefined) throw new Error(`it ended with ${running.code}:\n${running.stderr}`);
        await sleep(20);
      }
    };
    this.#processes.push(running);
    return running;
  }

  plimsoll(args, input, env) {
    return this.start(process.execPath, [MAIN, ...args], input, env);
  }

  /** Resolves to the port. */
  async serve(handler) {
    const server = createServer(handler);
    this.#servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return server.address().port;
  }

  async close() {
    for (const server of this.#servers) server.close().closeAllConnections();
    for (const { child } of this.#processes) child.kill();
    await Promise.all(this.#processes.map(({ ended }) => ended));
    rmSync(this.folder, { recursive: true });
  }
}

/** The body of a 200, else the status, else the error's code. */
export async function answerOf(port, path = '/', headers = {}) {
  try {
    const [response] = await once(get({ host: '127.0.0.1', port, path, headers, agent: false }), 'response');
    const body = await text(response);
    return response.statusCode === 200 ? body : response.statusCode;
  } catch (error) {
    return error.code;
  }
}
