import { afterEvent } from './after-event.ts';
import { LinkedList, type Link } from './linked-list.ts';
import { addTo, sheddingOrder } from './shedding-order.ts';
import type { CutReason, Resource, Usage } from './usage.ts';

/** Of a budget. When responses and streams in progress take this much, the Service with the most gets no new ones. */
export const ADMISSION_PERCENT = 90;
/** Of the memory budget. Beyond it, idle clients are asked to leave. */
export const IDLE_PERCENT = 75;
/** Of the memory budget: the most that idle connections to backends may take. */
export const POOL_PERCENT = 25;
/** A budget that has overflowed is brought down to this fraction, so that the next connection does not overflow it. */
const AFTER_SHEDDING = 0.95;
/** A request with an 8 kB head and TLS to its backend. Only this much of a connection's bytes counts for admission. */
const USUAL_HELD_BYTES = 96 * 1024;
/** What a new connection can hold before it first calls `expect`: an unfinished head and one read. */
const UNANNOUNCED_BYTES = 128 * 1024;
/** Recount only after at least this fraction of the memory budget has been allocated. */
const MIN_MEMORY_STEP = 1 / 16;
const MIN_DESCRIPTOR_STEP = 1 / 64;
/** How long a connection counts as new in `sheddingOrder`. */
const NEW_MS = 1000;
const WARNING_INTERVAL_MS = 10_000;

const ADVICE: Readonly<Record<Resource, string>> = {
  memory: 'raise the memory limit or add replicas',
  descriptors: 'raise the limit on open files or add replicas',
};

/** A client's connection, or a UDP flow. Each has one socket of its own. */
export interface Consumer {
  /** An estimate of its requests in flight, and of the bytes that wait in it. */
  readonly heldBytes: number;
  readonly usage: Usage;
  /** Asks it to close between requests. A TCP connection or UDP flow cannot do that. */
  drain?(): void;
  /** Answers its waiting requests with 503. Returns whether it stays open for others. */
  refuseWaiting?(short: Resource): boolean;
  destroy(why: CutReason): void;
}

/** A worker's connections to backends. */
export interface Backends {
  readonly openSockets: number;
  readonly idle: Readonly<Record<Resource, number>>;
  /** Closes this fraction of the idle ones, the longest idle first. */
  closeIdle(fraction: number): void;
}

/** Hears that a connection was closed before its first request or stream, so that nothing else will count it. */
export type OnOpeningShed = (short: Resource, client: string) => void;

export interface Account {
  readonly consumer: Consumer;
  readonly client: string;
  /** What it costs while idle. */
  readonly ownBytes: number;
  readonly since: number;
  readonly onOpeningShed: OnOpeningShed | undefined;
  heldBytes: number;
  isLeaving: boolean;
}

/** The Service that gets no new requests. If `client` is set, only that client's are rejected. */
interface RejectedService {
  readonly short: Resource;
  readonly service: string;
  readonly client: string | undefined;
}

function largest(totals: ReadonlyMap<string, number>): [key: string, total: number] {
  return [...totals].reduce((best, entry) => (entry[1] > best[1] ? entry : best));
}

/**
 * Keeps the connections of one worker within its memory and its descriptors, since the limits on each connection would
 * multiply far beyond them. Memory goes by estimates: the resident size lags behind what is freed, and cannot say who
 * holds it. Every connection is let in, so that a flood cannot shut out the others; `sheddingOrder` says who leaves.
 */
export class ResourceBudget {
  readonly #limits: Readonly<Record<Resource, number>>;
  readonly #backends: Backends;
  readonly #warn: (message: string) => void;
  readonly #accounts = new LinkedList<Account>();
  /** How much may be allocated before the next count. */
  #room: number;
  /** The number of open sockets that brings on the next count. */
  #socketsAtNextCount = 0;
  #isCountDue = false;
  /** Sockets that were shed are counted as open until the event loop has closed them. */
  #isClosingSockets = false;
  /** The bytes at the last count, without idle connections that were asked to leave. */
  #stayingBytes = 0;
  #rejected: RejectedService | undefined = undefined;
  /** Since the last warning. */
  #shortages: Partial<Record<Resource, { closed: number; refused: number; cut: number }>> = {};
  #warnedAt = -Infinity;

  constructor(limits: Readonly<Record<Resource, number>>, backends: Backends, warn: (message: string) => void) {
    this.#limits = limits;
    this.#backends = backends;
    this.#warn = warn;
    this.#room = limits.memory;
  }

  /** Returns the resource that is too short for a new request from this client to this Service, if there is one. */
  shortageFor(service: string, client: string): Resource | undefined {
    this.#watchSockets();
    const rejected = this.#rejected;
    if (rejected?.service !== service || (rejected.client ?? client) !== client) return undefined;
    this.#shortage(rejected.short).refused++;
    return rejected.short;
  }

  /** `ownBytes` is what it costs while idle. The result is for `delete`. */
  add(consumer: Consumer, client: string, ownBytes: number, onOpeningShed?: OnOpeningShed): Link<Account> {
    const link = this.#accounts.add({
      consumer,
      client,
      ownBytes,
      since: Date.now(),
      onOpeningShed,
      heldBytes: 0,
      isLeaving: false,
    });
    this.expect(ownBytes + UNANNOUNCED_BYTES);
    this.#watchSockets();
    return link;
  }

  delete(account: Link<Account>): void {
    this.#accounts.delete(account);
  }

  /** Call it before memory is taken, since a flood can fill the budget between two sweeps. */
  expect(bytes: number): void {
    if ((this.#room -= bytes) < 0) this.#countSoon();
  }

  sweep(nowMs: number): void {
    this.#count();
    this.#dismissIdle();
    if (nowMs - this.#warnedAt < WARNING_INTERVAL_MS) return;
    for (const [short, { closed, refused, cut }] of Object.entries(this.#shortages)) {
      this.#warnedAt = nowMs;
      this.#warn(
        `short of ${short}: closed ${closed} idle connections, refused ${refused} requests and cut ${cut} ` +
          `connections; ${ADVICE[short as Resource]}`,
      );
    }
    this.#shortages = {};
  }

  get #openSockets(): number {
    return this.#accounts.size + this.#backends.openSockets;
  }

  #watchSockets(): void {
    if (this.#openSockets >= this.#socketsAtNextCount && !this.#isClosingSockets) this.#countSoon();
  }

  /** The count runs after the caller has returned, since it may cut connections. */
  #countSoon(): void {
    if (this.#isCountDue) return;
    this.#isCountDue = true;
    afterEvent(() => this.#count());
  }

  #count(): void {
    const { memory, descriptors } = this.#limits;
    let bytes = 0;
    this.#isCountDue = false;
    this.#stayingBytes = 0;
    for (const { item: account } of this.#accounts.links()) {
      const heldBytes = (account.heldBytes = account.consumer.heldBytes);
      bytes += account.ownBytes + heldBytes;
      if (heldBytes > 0 || !account.isLeaving) this.#stayingBytes += account.ownBytes + heldBytes;
    }
    const { idle } = this.#backends;
    const sockets = this.#openSockets;
    const poolBytes = Math.max(0, Math.min((memory * POOL_PERCENT) / 100, memory - bytes));
    if (idle.memory > poolBytes) this.#backends.closeIdle(1 - poolBytes / idle.memory);
    if (bytes > memory) this.#shed('memory', bytes - memory * AFTER_SHEDDING);
    else if (sockets > descriptors && !this.#isClosingSockets) this.#freeSockets(sockets, idle.descriptors);
    this.#rejected = this.#serviceToReject('memory', bytes) ?? this.#serviceToReject('descriptors', sockets);

    this.#room = Math.max(memory - bytes - idle.memory, memory * MIN_MEMORY_STEP);
    const step = Math.max((descriptors - sockets) / 2, descriptors * MIN_DESCRIPTOR_STEP);
    this.#socketsAtNextCount = Math.min(sockets + step, descriptors + 1);
  }

  #freeSockets(sockets: number, idleSockets: number): void {
    const excess = sockets - this.#limits.descriptors * AFTER_SHEDDING;
    if (idleSockets > 0) this.#backends.closeIdle(Math.min(1, excess / idleSockets));
    if (excess > idleSockets) this.#shed('descriptors', excess - idleSockets);
    this.#isClosingSockets = true;
    setTimeout(() => (this.#isClosingSockets = false), 1).unref();
  }

  /** Only active responses and streams make a Service reject requests. Other floods are shed instead. */
  #serviceToReject(short: Resource, taken: number): RejectedService | undefined {
    const threshold = (this.#limits[short] * ADMISSION_PERCENT) / 100;
    if (taken < threshold) return undefined;
    const [byService, byClient] = [new Map<string, number>(), new Map<string, number>()];
    let active = 0;
    for (const { item } of this.#accounts.links()) {
      const { consumer, client, ownBytes, heldBytes } = item;
      const { stage, service, backendSockets } = consumer.usage;
      if (stage !== 'active') continue;
      const amount = short === 'memory' ? ownBytes + Math.min(heldBytes, USUAL_HELD_BYTES) : 1 + backendSockets;
      active += amount;
      addTo(byService, service, amount);
      addTo(byClient, client, amount);
    }
    if (active < threshold) return undefined;
    const [client, clientTotal] = largest(byClient);
    return { short, service: largest(byService)[0], client: clientTotal > active / 2 ? client : undefined };
  }

  #shed(short: Resource, excess: number): void {
    const now = Date.now();
    const candidates = this.#accounts.links().map((link) => {
      const { consumer, client, ownBytes, heldBytes, since } = link.item;
      const { stage, service, backendSockets, since: stageSince = since } = consumer.usage;
      const isLarge = heldBytes > USUAL_HELD_BYTES;
      const kind = stage === 'active' && isLarge ? ('buffering' as const) : stage;
      const bytes = ownBytes + heldBytes;
      const amount = short === 'memory' ? bytes : 1 + backendSockets;
      return {
        link,
        consumer,
        kind,
        service,
        client,
        since: stageSince,
        bytes,
        amount,
        isLarge,
        isNew: now - stageSince < NEW_MS,
      };
    });
    const counts = this.#shortage(short);
    for (const { link, consumer, kind, client, bytes, amount } of sheddingOrder(candidates)) {
      if (excess <= 0) return;
      excess -= amount;
      this.#stayingBytes -= bytes;
      counts[kind === 'idle' ? 'closed' : 'cut']++;
      if (kind === 'opening' || kind === 'handshake') link.item.onOpeningShed?.(short, client);
      if (kind !== 'waiting' || !consumer.refuseWaiting) consumer.destroy(short);
      else if (consumer.refuseWaiting(short)) continue;
      this.delete(link);
    }
  }

  /** The oldest go first. They are given a moment, so that no request races with the close. */
  #dismissIdle(): void {
    let excess = this.#stayingBytes - (this.#limits.memory * IDLE_PERCENT) / 100;
    if (excess <= 0) return;
    for (const { item: account } of this.#accounts.links()) {
      if (excess <= 0) return;
      const { consumer, heldBytes, isLeaving, ownBytes } = account;
      if (heldBytes > 0 || isLeaving || !consumer.drain || consumer.usage.stage !== 'idle') continue;
      excess -= ownBytes;
      account.isLeaving = true;
      consumer.drain();
      this.#shortage('memory').closed++;
    }
  }

  #shortage(short: Resource): { closed: number; refused: number; cut: number } {
    return (this.#shortages[short] ??= { closed: 0, refused: 0, cut: 0 });
  }
}
