import { waitAtMost } from '../../platform/deadline.ts';
import { LinkedList, type Link } from '../budget/linked-list.ts';
import type { Account, Consumer, OnOpeningShed, ResourceBudget } from '../budget/resource-budget.ts';

export interface Connection extends Consumer {
  /** Asks it to close after its next response, however late that is. */
  endKeepAlive?(): void;
  sweep(nowMs: number): void;
}

interface Open {
  connection: Connection;
  account: Link<Account>;
}

/** A connection's place among those of its port. */
export type Entry = Link<Open>;

/** The connections that one port has accepted, at whatever stage. */
export class Connections {
  readonly #open = new LinkedList<Open>();
  readonly #budget: ResourceBudget;
  readonly #onOpeningShed: OnOpeningShed | undefined;
  #keepsAlive = true;
  #onEmpty: (() => void) | undefined;

  constructor(budget: ResourceBudget, onOpeningShed?: OnOpeningShed) {
    this.#onOpeningShed = onOpeningShed;
    this.#budget = budget;
  }

  /** `ownBytes` is what it costs while idle. */
  add(connection: Connection, client: string, ownBytes: number): Entry {
    const account = this.#budget.add(connection, client, ownBytes, this.#onOpeningShed);
    const entry = this.#open.add({ connection, account });
    this.#passOnShutdown(connection);
    return entry;
  }

  /** For its next stage, in which the budget counts it as new. */
  replace({ item, isListed }: Entry, connection: Connection, client: string, ownBytes: number): void {
    if (!isListed) return;
    this.#budget.delete(item.account);
    item.connection = connection;
    item.account = this.#budget.add(connection, client, ownBytes, this.#onOpeningShed);
    this.#passOnShutdown(connection);
  }

  delete(entry: Entry): void {
    this.#budget.delete(entry.item.account);
    if (this.#open.delete(entry) && this.#open.size === 0) this.#onEmpty?.();
  }

  sweep(nowMs: number): void {
    this.#open.forEach(({ connection }) => connection.sweep(nowMs));
  }

  endKeepAlive(): void {
    this.#keepsAlive = false;
    this.#open.forEach(({ connection }) => connection.endKeepAlive?.());
  }

  drainConnections(): void {
    this.#open.forEach(({ connection }) => connection.drain?.());
  }

  /** Resolves when the last has closed or was cut at the deadline. */
  async drain(deadlineMs: number): Promise<void> {
    await waitAtMost(this.#open.size > 0 ? deadlineMs : 0, (done) => {
      this.#onEmpty = done;
      this.drainConnections();
    });
    this.#open.forEach(({ connection }) => connection.destroy('drain'));
  }

  #passOnShutdown(connection: Connection): void {
    if (!this.#keepsAlive) connection.endKeepAlive?.();
    if (this.#onEmpty) connection.drain?.();
  }
}
