import { watch, type FSWatcher } from 'node:fs';

/** Whether anything has happened in some folders. It misses swapped links, and all on many mounted file systems. */
export class FolderEvents {
  #watchers: FSWatcher[] = [];
  #hasFired = false;

  get hasFired(): boolean {
    return this.#hasFired;
  }

  /** Starts afresh, so that a folder which was replaced is watched again. It ends at the first event. */
  watch(folders: Iterable<string>): void {
    this.close();
    this.#hasFired = false;
    const fire = (): void => {
      this.#hasFired = true;
      this.close();
    };
    for (const folder of folders) {
      try {
        this.#watchers.push(watch(folder, { persistent: false }, fire).on('error', fire));
      } catch {
        // The folder is gone, or the system allows no more watches. A poll still finds its edits.
      }
    }
  }

  close(): void {
    for (const watcher of this.#watchers.splice(0)) watcher.close();
  }
}
