import { isCount, isRecordOf } from '../../snapshot/shares.ts';

export interface Holding {
  /** What the pod was last granted. */
  readonly share: number;
  /** The most that it may have in flight, for all the leader knows. Never below `share`. */
  readonly ceiling: number;
}

export interface Account {
  /** The pod's name. */
  readonly pod: string;
  /** Of the last grant. */
  readonly incarnation: string;
  readonly serial: number;
  /** By `namespace/service`. Absent: nothing. */
  readonly services: Readonly<Record<string, Holding>>;
}

/** What a Gateway's proxies have been granted, by pod uid. It is stored, so later releases must be able to read it. */
export type Book = Readonly<Record<string, Account>>;

/** `undefined` if the text is no book. */
export function parseBook(text: string): Book | undefined {
  const isHolding = ({ share, ceiling }: Partial<Holding>): boolean =>
    isCount(share) && isCount(ceiling) && share <= ceiling;
  const isAccount = ({ pod, serial, services }: Partial<Account>): boolean =>
    typeof pod === 'string' && isCount(serial) && isRecordOf(services, isHolding);
  try {
    const book: unknown = JSON.parse(text);
    return isRecordOf(book, isAccount) ? (book as Book) : undefined;
  } catch {
    return undefined;
  }
}
