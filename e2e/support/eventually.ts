import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats `check` until it stops throwing, and returns its result. After the timeout, its last error is the failure. */
export async function eventually<T>(check: () => T | Promise<T>, { timeoutMs = 90_000, intervalMs = 200 } = {}) {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
    await sleep(intervalMs);
  }
}
