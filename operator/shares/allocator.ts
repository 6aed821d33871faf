import { isDeepStrictEqual } from 'node:util';
import { REPORT_MS, type ShareGrant, type ShareReport } from '../../snapshot/shares.ts';
import type { Account, Book, Holding } from './book.ts';
import { divide, sum } from './division.ts';

/** A pod that is silent for this long is given nothing more. It keeps what it has. */
const SILENCE_MS = 3 * REPORT_MS;
export const WRITES_PER_SECOND = 5;
export const WRITE_BURST = 20;

const NOTHING: Holding = { share: 0, ceiling: 0 };

export interface Pod {
  readonly name: string;
  readonly uid: string;
}

interface Voice {
  readonly pod: string;
  readonly report: ShareReport;
  readonly at: number;
  /** By Service, since when it has had a share, or none. */
  readonly turns: Map<string, { readonly hasShare: boolean; readonly since: number }>;
}

/** An account on its way into the next book. */
interface Draft {
  readonly account: Account;
  readonly voice: Voice | undefined;
  readonly holdings: Map<string, Holding>;
  /** `owed`: its process has had no grant from this book. `awaited`: it gets no other until it confirms the last. */
  readonly grant: 'owed' | 'awaited' | 'confirmed';
}

/**
 * The leader's side of one Gateway's shared limits. A share rises only into room that no other pod's ceiling covers,
 * and a ceiling falls only when its pod confirms the latest grant or is gone. Grants come from the stored book alone.
 */
export class Allocator {
  readonly #voices = new Map<string, Voice>();
  readonly #gone = new Set<string>();
  #book: Book = {};
  /** When the writes so far would have ended, had they been evenly spaced. */
  #writesPaidAt = -Infinity;
  #lossNoticedAt = -Infinity;

  /** Takes a book that was read from the store, or written to it. */
  stored(book: Book): void {
    this.#book = book;
    for (const uid of this.#gone) if (!book[uid]) this.#gone.delete(uid);
  }

  hear({ name, uid }: Pod, report: ShareReport, now: number): void {
    this.#voices.set(uid, { pod: name, report, at: now, turns: this.#voices.get(uid)?.turns ?? new Map() });
    this.#gone.delete(uid);
  }

  /** Its connection has ended, which says nothing of what it has in flight. */
  lose(uid: string): void {
    this.#voices.delete(uid);
  }

  /** The pods to look for in the cluster. */
  silentPods(): Pod[] {
    return Object.entries(this.#book).flatMap(([uid, { pod }]) =>
      this.#voices.has(uid) || this.#gone.has(uid) ? [] : { name: pod, uid },
    );
  }

  /** The cluster says that it will never run again. */
  bury(uid: string): void {
    if (!this.#voices.has(uid)) this.#gone.add(uid);
  }

  /** The stored grants that their pods have yet to confirm, by uid. */
  grants(): Map<string, ShareGrant> {
    const grants = new Map<string, ShareGrant>();
    for (const [uid, { report }] of this.#voices) {
      const account = this.#book[uid];
      if (account?.incarnation !== report.incarnation || account.serial <= report.serial) continue;
      const { incarnation, serial, services } = account;
      grants.set(uid, { type: 'grant', incarnation, serial, shares: sharesOf(services) });
    }
    return grants;
  }

  /** The next book, if one is due. It is to be stored only if the store still holds the last. */
  propose(limits: ReadonlyMap<string, number>, now: number): Book | undefined {
    for (const [uid, { at }] of this.#voices) if (now - at > SILENCE_MS) this.#voices.delete(uid);
    const paidAt = Math.max(this.#writesPaidAt, now) + 1000 / WRITES_PER_SECOND;
    if (paidAt - now > (1000 * WRITE_BURST) / WRITES_PER_SECOND) return undefined;

    const uids = [...new Set([...Object.keys(this.#book), ...this.#voices.keys()])].filter((u) => !this.#gone.has(u));
    const drafts = uids.map((uid) => draftOf(this.#book[uid], this.#voices.get(uid)));
    // A grant that the book does not know means that the book was deleted, and that other pods may hold some too.
    if ([...this.#voices].some(([uid, { report }]) => report.serial > 0 && !this.#book[uid])) this.#lossNoticedAt = now;
    const mayRaise = now - this.#lossNoticedAt > SILENCE_MS;
    for (const service of new Set(drafts.flatMap(({ holdings }) => [...holdings.keys()]))) {
      reallocate(service, limits.get(service), drafts, mayRaise, now);
    }
    const book = Object.fromEntries(drafts.map((draft, index) => [uids[index]!, accountOf(draft)]));
    if (isDeepStrictEqual(book, this.#book)) return undefined;
    this.#writesPaidAt = paidAt;
    return book;
  }
}

function sharesOf(services: Account['services']): Record<string, number> {
  return Object.fromEntries(Object.entries(services).flatMap(([name, { share }]) => (share ? [[name, share]] : [])));
}

/** Brings the ceilings up to date with the pod's report. */
function draftOf(stored: Account | undefined, voice: Voice | undefined): Draft {
  const holdings = new Map(Object.entries(stored?.services ?? {}));
  if (!voice) return { account: stored!, voice, holdings, grant: 'awaited' };
  const { incarnation, serial, services } = voice.report;
  // Which of two incarnations is the later cannot be told. Ceilings carry over, and only a live one can confirm.
  const isKnown = stored?.incarnation === incarnation && stored.serial >= serial;
  const isConfirmed = isKnown && stored.serial === serial;
  for (const service of new Set([...holdings.keys(), ...Object.keys(services)])) {
    const { share, ceiling } = holdings.get(service) ?? NOTHING;
    holdings.set(service, { share, ceiling: Math.max(isConfirmed ? share : ceiling, services[service]?.held ?? 0) });
  }
  if (isKnown) return { account: stored, voice, holdings, grant: isConfirmed ? 'confirmed' : 'awaited' };
  const account = { pod: voice.pod, incarnation, serial: Math.max(serial, stored?.serial ?? 0), services: {} };
  return { account, voice, holdings, grant: 'owed' };
}

function reallocate(
  service: string,
  ownLimit: number | undefined,
  drafts: readonly Draft[],
  mayRaise: boolean,
  now: number,
): void {
  const holdingOf = ({ holdings }: Draft): Holding => holdings.get(service) ?? NOTHING;
  const claims = drafts.flatMap((draft) => {
    const usage = draft.voice?.report.services[service];
    const { share } = holdingOf(draft);
    return usage ? { ...usage, draft, share, since: turnStart(draft.voice, service, share > 0, now) } : [];
  });
  // Whoever has heard of a lower limit is believed, be it the leader or a proxy.
  const limit = Math.min(ownLimit ?? Infinity, ...claims.map((claim) => claim.limit));
  const claimed = sum(claims.map(({ draft }) => holdingOf(draft).ceiling));
  let covered = sum(drafts.map((draft) => holdingOf(draft).ceiling));
  const targets = claims.length > 0 ? divide(Math.max(0, limit - (covered - claimed)), claims, now) : undefined;

  for (const claim of claims.toSorted((a, b) => a.share - b.share || a.since - b.since)) {
    if (claim.draft.grant === 'awaited') continue;
    const { ceiling } = holdingOf(claim.draft);
    const room = Math.min(limit - (covered - ceiling), mayRaise ? Infinity : ceiling);
    const share = Math.min(targets!.get(claim)!, Math.max(claim.share, room));
    claim.draft.holdings.set(service, { share, ceiling: Math.max(ceiling, share) });
    covered += Math.max(0, share - ceiling);
  }
  for (const draft of drafts) {
    if (draft.grant === 'awaited' || draft.voice!.report.services[service]) continue;
    draft.holdings.set(service, { ...holdingOf(draft), share: 0 });
    draft.voice!.turns.delete(service);
  }
}

function turnStart({ turns }: Voice, service: string, hasShare: boolean, now: number): number {
  if (turns.get(service)?.hasShare !== hasShare) turns.set(service, { hasShare, since: now });
  return turns.get(service)!.since;
}

function accountOf({ account, holdings, grant }: Draft): Account {
  const services = Object.fromEntries([...holdings].filter(([, { ceiling }]) => ceiling > 0));
  const isNewGrant = grant === 'owed' || !isDeepStrictEqual(sharesOf(services), sharesOf(account.services));
  return { ...account, serial: account.serial + Number(isNewGrant), services };
}
