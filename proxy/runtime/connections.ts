export interface Connection {
  /** Asks it to close once that costs its client nothing. A byte stream has no such moment. */
  drain?(): void;
  sweep(nowMs: number): void;
  destroy(): void;
}

/** The connections that one port has accepted, at whatever stage. */
export class Connections {
  readonly #open = new Set<Connection>();
  #onEmpty: (() => void) | undefined;

  add(connection: Connection): void {
    this.#open.add(connection);
    if (this.#onEmpty) connection.drain?.();
  }

  delete(connection: Connection): void {
    if (this.#open.delete(connection) && this.#open.size === 0) this.#onEmpty?.();
  }

  sweep(nowMs: number): void {
    for (const connection of this.#open) connection.sweep(nowMs);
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
