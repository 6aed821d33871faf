import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { isShortage } from '../../platform/shortage.ts';
import { listFiles, type Listing } from './files.ts';
import { FolderEvents } from './folder-events.ts';

const POLL_MS = 200;
const QUIET_MS = 60;
const MAX_QUIET_WAITS = 6;
/** The pause between two polls that no file event has asked for. It keeps them to about 5% of a core. */
const PAUSE_MS_PER_FILE = 0.1;

function isSame(a: Listing, b: Listing): boolean {
  return (
    a.files.length === b.files.length &&
    a.files.every(({ path, stamp }, index) => path === b.files[index]!.path && stamp === b.files[index]!.stamp) &&
    isDeepStrictEqual(a.findings, b.findings)
  );
}

/**
 * File events miss swapped links and many mounted file systems, so only a poll decides what has changed. With
 * thousands of files a poll is costly, and events say when one is worth doing early.
 */
class Poller {
  readonly #paths: readonly string[];
  readonly #pauseMsPerFile: number;
  readonly #events = new FolderEvents();
  #folders: Listing['folders'] = new Set();
  #dueAt = 0;

  constructor(paths: readonly string[], pauseMsPerFile: number) {
    this.#paths = paths;
    this.#pauseMsPerFile = pauseMsPerFile;
  }

  /**
   * Returns `seen` itself if nothing has changed, or if no poll is due. A shortage of descriptors or memory does not
   * count as an edit. A later poll finds any edit made meanwhile.
   */
  poll(seen: Listing): Listing {
    const hadEvent = this.#events.hasFired;
    if (!hadEvent && performance.now() < this.#dueAt) return seen;
    const pauseMs = seen.files.length * this.#pauseMsPerFile;
    const watched = pauseMs > POLL_MS ? this.#folders : new Set<string>();
    // Before the poll, so that no edit falls between the two.
    this.#events.watch(watched);
    this.#dueAt = 0;
    try {
      const current = listFiles(this.#paths);
      const hasChanged = !isSame(current, seen);
      this.#folders = current.folders;
      // After a change that came with no event, the rest of that save may have none either.
      const mayPause = (hadEvent || !hasChanged) && isDeepStrictEqual(watched, current.folders);
      if (mayPause) this.#dueAt = performance.now() + pauseMs;
      return hasChanged ? current : seen;
    } catch (error) {
      if (isShortage(error)) return seen;
      throw error;
    }
  }

  close(): void {
    this.#events.close();
  }
}

/** Yields after each change since `seen`, once the files stop changing, so that a save in several steps is one edit. */
export async function* edits(
  paths: readonly string[],
  seen: Listing,
  stop: AbortSignal,
  pauseMsPerFile = PAUSE_MS_PER_FILE,
): AsyncGenerator<Listing> {
  const poller = new Poller(paths, pauseMsPerFile);
  try {
    while (!stop.aborted) {
      await sleep(POLL_MS);
      let current = poller.poll(seen);
      if (current === seen) continue;
      for (let waits = 0; current !== seen && waits < MAX_QUIET_WAITS; waits++) {
        seen = current;
        await sleep(QUIET_MS);
        current = poller.poll(seen);
      }
      seen = current;
      if (!stop.aborted) yield seen;
    }
  } finally {
    poller.close();
  }
}
