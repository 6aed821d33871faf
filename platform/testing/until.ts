import { setTimeout as sleep } from 'node:timers/promises';

/** Resolves with the first truthy result of `probe`. Its source names what failed to happen. */
export async function until<T>(probe: () => T | Promise<T>, timeoutMs = 20_000): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(5)) {
    const result = await probe();
    if (result) return result;
  }
  throw new Error(`never true: ${probe.toString()}`);
}
