// What counts as trouble, and what may be said of a pod's health.
import { LONG_WAIT_MS } from '../../telemetry/recent/limits.ts';
import { errorsIn } from '../../telemetry/recent/traffic.ts';
import type { ErrorCount } from '../../telemetry/recent/types.ts';
import { sumOf } from './groups.ts';
import { listenerTitle, listenerTone, TROUBLE_MS } from './listener-trouble.ts';
import type { Tone, Toned } from './overview-types.ts';
import type { EndpointReport, Report, ServiceReport } from './report-types.ts';
import { percent } from './wording.ts';

const RANKS = { bad: 0, warn: 1, good: 2 };
export const rankOf = (tone: Tone): number => RANKS[tone ?? 'good'];

const count = (value: number): string => value.toLocaleString('en');
const waitingText = (waiting: number): string => `${count(waiting)} waiting over ${LONG_WAIT_MS / 1000} s`;

/** A 4xx is the client's doing, or a guard's. Errors with any other status, or none, are faults. */
export const toneOf = ({ status }: Pick<ErrorCount, 'status'>): Tone =>
  status >= 400 && status < 500 ? 'warn' : 'bad';

export const isOngoing = ({ lastAt }: ErrorCount, now: number): boolean => now - lastAt < TROUBLE_MS;

function ongoingTone(errors: readonly ErrorCount[] = [], now: number): Tone {
  const tones = errors.filter((error) => isOngoing(error, now)).map(toneOf);
  return tones.includes('bad') ? 'bad' : tones[0];
}

/** The worst is first. */
export function troublesOf({ traffic, breaker, waiting }: ServiceReport, now: number): Toned[] {
  const tone = ongoingTone(traffic?.errors, now);
  const troubles: Toned[] = tone ? [{ text: `${percent(errorsIn(traffic), traffic!.requests)} failed`, tone }] : [];
  if (waiting) troubles.push({ text: waitingText(waiting), tone: 'warn' });
  if (breaker.queue?.length) troubles.push({ text: `${count(breaker.queue.length)} queued`, tone: 'warn' });
  return troubles;
}

export function endpointWarnings({ ports }: ServiceReport): string[] {
  const endpoints = ports.flatMap((port) => port.endpoints).filter(({ removed }) => !removed);
  const unhealthy = endpoints.filter(({ faults }) => faults).length;
  // Each port counts the same pods.
  const unready = Math.max(0, ...ports.map((port) => port.unready ?? 0));
  return [
    ...(unhealthy > 0 ? [`${count(unhealthy)} of ${count(endpoints.length)} unhealthy`] : []),
    ...(unready > 0 ? [`${count(unready)} not ready`] : []),
  ];
}

/** `Healthy` needs evidence: a passed check, or a success in the last few seconds. */
export function healthOf(endpoint: EndpointReport): Toned {
  const { removed, faults = [], draining, slowness, waiting, latest: [succeeded, failed] = [0, 0] } = endpoint;
  if (removed) return { text: 'Removed', tone: undefined };
  const bad = [...faults];
  if (bad.length === 0 && failed > 0) bad.push(`${percent(failed, succeeded + failed)} failing`);
  const warnings = [
    bad.length === 0 && succeeded === 0 && endpoint.lastAttemptFailed && 'Last request failed',
    waiting && waitingText(waiting),
    draining && 'Terminating',
    slowness && `${count(Number(slowness.toPrecision(2)))}× slower`,
  ].filter((warning) => typeof warning === 'string');
  const text = [...bad, ...warnings].join(', ');
  if (text) return { text, tone: bad.length > 0 ? 'bad' : 'warn' };
  if (succeeded > 0 || endpoint.passedCheck) return { text: 'Healthy', tone: 'good' };
  return { text: endpoint.inFlight ? 'In use' : 'Idle', tone: undefined };
}

/** Of the connections that failed before a request. It names the listener that is in the worst trouble. */
function connectionVerdict(report: Report): Toned | undefined {
  const failed = sumOf(report.listeners, ({ traffic }) => errorsIn(traffic));
  if (failed === 0) return undefined;
  const [worst] = report.listeners
    .flatMap((listener) =>
      (listener.traffic.errors ?? [])
        .filter((error) => isOngoing(error, report.at))
        .map((error) => ({ listener, error, tone: listenerTone(error.cause, listener, report) })),
    )
    .toSorted((a, b) => rankOf(a.tone) - rankOf(b.tone) || b.error.count - a.error.count);
  const where = worst?.tone ? `, see ${listenerTitle(worst.listener)}` : '';
  return {
    text: `${count(failed)} connection${failed === 1 ? '' : 's'} failed before a request${where}`,
    tone: worst?.tone,
  };
}

/** Whether clients are failing or waiting, in one line. */
export function verdictOf(report: Report): Toned {
  const { traffic, waiting, services, uncounted, at } = report;
  const connections = connectionVerdict(report);
  const queued = sumOf(services, ({ breaker }) => breaker.queue?.length);
  const waits = [waiting && waitingText(waiting), queued && `${count(queued)} queued`].filter(Boolean);
  const [failed, { requests }] = [errorsIn(traffic), traffic];
  const total = `${count(Math.max(failed, requests))} request${requests === 1 ? '' : 's'}`;
  const ongoing = ongoingTone(traffic.errors, at);
  const outcome = uncounted
    ? 'Requests are not counted, since request_metrics is off'
    : failed > 0
      ? `${count(failed)} of ${total} failed${ongoing ? '' : ', none in the last minute'}`
      : requests > 0
        ? `${total}, none failed`
        : waits.length === 0 && 'No requests';
  const calm = failed === 0 && requests > 0 ? 'good' : undefined;
  return {
    text: [outcome, connections?.text, ...waits].filter(Boolean).join(' · '),
    tone: connections?.tone === 'bad' ? 'bad' : (ongoing ?? connections?.tone ?? (waits.length > 0 ? 'warn' : calm)),
  };
}
