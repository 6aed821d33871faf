/** @import { ErrorView, Toned, TrafficView } from '../overview-types.ts' */
import { find, setText, setToned } from './dom.js';
import { duration } from './format.js';

const BAR_WIDTH = 0.8;
/** Of the chart's height. One error among thousands of requests must still be seen. */
const MIN_BAR_HEIGHT = 0.05;

/** @param {Pick<ErrorView, 'status' | 'cause'>} error */
export function errorKey({ status, cause }) {
  return `${status} ${cause}`;
}

/** @param {TrafficView} traffic */
export function figuresOf({ p50Ms, p99Ms = 0 }) {
  return p50Ms === undefined ? [] : [`p50 ${duration(p50Ms)}`, `p99 ${duration(p99Ms)}`];
}

/**
 * @param {HTMLElement} within
 * @param {Toned & Pick<ErrorView, 'status' | 'cause'>} error
 */
export function showStatus(within, { status, cause, text, tone }) {
  const kind = cause.startsWith('tls_') ? 'TLS' : 'Stream';
  setToned(find('.status', within), { text: status ? String(status) : kind, tone });
  setText(find('.text', within), text);
}

/**
 * Requests over time, with their errors. Returns the count of the highest column.
 * @param {HTMLElement} within
 * @param {TrafficView} traffic
 */
export function showChart(within, { columns = [] }) {
  const peak = Math.max(0, ...columns.flat());
  /** @type {(count: number, place: number) => string} */
  const bar = (count, place) =>
    count > 0 ? `M${place} 1h${BAR_WIDTH}v-${Math.max(MIN_BAR_HEIGHT, count / peak).toFixed(3)}H${place}z` : '';
  find('.chart', within).setAttribute('viewBox', `0 0 ${columns.length} 1`);
  find('.all', within).setAttribute('d', columns.map(([requests], place) => bar(requests, place)).join(''));
  find('.failed', within).setAttribute('d', columns.map(([, errors], place) => bar(errors, place)).join(''));
  return peak;
}
