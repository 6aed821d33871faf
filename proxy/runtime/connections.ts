import type { Holder, MemoryBudget } from './memory-budget.ts';

export interface Connection extends Holder {
  /** Asks it to close after its next response, however long that takes to come. */
  endKeepAlive?(): void;
  sweep(nowMs: number): void;
}

/** The connections that one port has accepted, at whatever stage. */
export class Connections {
  readonly #open = new Set<Connection>();
  readonly #memory: MemoryBudget;
  #keepsAlive = true;
  #onEmpty: (() => void) | undefined;

  constructor(memory: MemoryBudget) {
    this.#memory = memory;
  }

  /** `ownBytes` is what it costs while idle. */
  add(connection: Connection, ownBytes: number): void {
    this.#memory.add(connection, ownBytes);
    this.#open.add(connection);
    if (!this.#keepsAlive) connection.endKeepAlive?.();
    if (this.#onEmpty) connection.drain?.();
  }

  delete(connection: Connection): void {
    this.#memory.delete(connection);
    if (this.#open.delete(connection) && this.#open.size === 0) this.#onEmpty?.();
  }

  sweep(nowMs: number): void {
    for (const connection of this.#open) connection.sweep(nowMs);
  }

  endKeepAlive(): void {
    this.#keepsAlive = false;
    for (const connection of this.#open) connection.endKeepAlive?.();
  }

  drain(): void {
    for (const connection of this.#open) connection.drain?.();
  }

  /** Resolves when the last has closed or was cut at the deadline. */
  async close(deadlineMs: number): Promise<void> {
    let deadline: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.#onEmpty = resolve;
      deadline = setTimeout(resolve, this.#open.size > 0 ? deadlineMs : 0);
      this.drain();
    });
    clearTimeout(deadline);
    for (const connection of this.#open) connection.destroy();
  }
}
