const WHOLE = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const TWO_DIGITS = new Intl.NumberFormat('en', { maximumSignificantDigits: 2 });

/** @param {number} value */
export function count(value) {
  return WHOLE.format(value);
}

/**
 * Rounds to a whole number where that is exact enough. A value above 0 is never shown as 0.
 * @param {number} value
 */
export function rough(value) {
  return value < 10 ? TWO_DIGITS.format(value) : count(value);
}

/**
 * @param {number} amount
 * @param {string} noun
 */
export function plural(amount, noun) {
  return `${count(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

/** @param {number} share From 0 to 1. */
export function percent(share) {
  return `${rough(share * 100)}%`;
}

/** @param {number} ms */
export function duration(ms) {
  return ms < 1000 ? `${count(ms)} ms` : ms < 60_000 ? `${rough(ms / 1000)} s` : `${rough(ms / 60_000)} min`;
}

/** @param {number} ms */
export function ago(ms) {
  if (ms < 10_000) return 'just now';
  return ms < 60_000 ? `${5 * Math.floor(ms / 5000)} s ago` : `${count(Math.floor(ms / 60_000))} min ago`;
}

/** @param {number} at By `Date.now()`. */
export function timeOfDay(at) {
  return new Date(at).toLocaleTimeString();
}
