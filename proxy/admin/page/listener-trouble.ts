// How connections that fail before a request are weighed. Scanners fail handshakes all day, so a few are no trouble.
import { TLS_REJECTIONS } from '../../stats/causes.ts';
import type { ErrorCause } from '../../telemetry/recent/types.ts';
import { sumOf } from './groups.ts';
import type { Tone } from './overview-types.ts';
import type { ListenerReport, Report } from './report-types.ts';

/** Errors are trouble for this long, so that short bursts are seen. After it they are only counted. */
export const TROUBLE_MS = 60_000;
/** Clients that keep their connections make few handshakes, so fewer failures than this are a majority by chance. */
const MANY_FAILURES = 10;

const HANDSHAKE_CAUSES: ReadonlySet<ErrorCause> = new Set([...TLS_REJECTIONS, 'no_route']);

/** Any client can bring these about. The others are faults of the proxy, or of a load balancer that it trusts. */
export const isOfHandshake = (cause: ErrorCause): boolean => HANDSHAKE_CAUSES.has(cause);

export const listenerTitle = ({ name, port }: Pick<ListenerReport, 'name' | 'port'>): string =>
  name ? `Listener ${name}` : `Port ${port}`;

/** Its own. What failed without a listener is weighed against all of the port's. */
function peersOf(listener: ListenerReport, { listeners }: Report): readonly ListenerReport[] {
  return listener.name ? [listener] : listeners.filter(({ port }) => port === listener.port);
}

export const handshakesOf = (listener: ListenerReport, report: Report): number =>
  sumOf(peersOf(listener, report), ({ traffic }) => traffic.requests);

/** Whether most of its handshakes fail: many in the last minute, or else over the window. */
export function handshakeTone(listener: ListenerReport, report: Report): Tone {
  const errors = listener.traffic.errors?.filter(({ cause }) => isOfHandshake(cause)) ?? [];
  const from = report.at - TROUBLE_MS;
  if (!errors.some(({ lastAt }) => lastAt > from)) return undefined;
  const latest = ({ traffic }: ListenerReport, part: 0 | 1): number =>
    sumOf(Object.entries(traffic.timeline ?? {}), ([start, column]) =>
      Number(start) * 1000 > from ? column[part] : 0,
    );
  const [failed, begun] = [sumOf(errors, ({ count }) => count), handshakesOf(listener, report)];
  const failedLately = Math.min(failed, latest(listener, 1));
  const begunLately = sumOf(peersOf(listener, report), (peer) => latest(peer, 0));
  if (failedLately >= MANY_FAILURES && failedLately > begunLately / 2) return 'bad';
  return failed >= begun || (failed >= MANY_FAILURES && failed > begun / 2) ? 'warn' : undefined;
}

/** Of an error of that listener while it goes on. */
export const listenerTone = (cause: ErrorCause, listener: ListenerReport | undefined, report: Report): Tone =>
  isOfHandshake(cause) ? listener && handshakeTone(listener, report) : 'bad';
