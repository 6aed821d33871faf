// Keeps what the reader points at, or has reached by keyboard, in its place while the figures change.
import { find } from './dom.js';

const IN_USE = ':is(:hover, :focus-visible, :has(:focus-visible))';
const LISTS = ['#services', '#errors', '#failures', '#replicas'];
/** They go in a URL. */
const MAX_KEPT_ENDPOINTS = 30;

/** @type {(selector: string) => HTMLElement[]} */
const findAll = (selector) => Array.from(document.querySelectorAll(selector));

/** The Services and endpoints that the next answer must list, even if others now outrank them. */
export function namesToKeep() {
  const services = findAll(`#services${IN_USE} .service`);
  const folded = findAll(`.port${IN_USE}:has(.fold[aria-expanded='false']) tbody tr`).slice(0, MAX_KEPT_ENDPOINTS);
  return [...services.map(({ dataset }) => dataset.key ?? ''), ...folded.map(({ dataset }) => dataset.name ?? '')];
}

/**
 * Scrolls by as much as what is above `row` has grown or shrunk. Where the page cannot scroll so far, it gets blank space.
 * @param {HTMLElement} row
 * @param {number} top
 */
function putBack(row, top) {
  const offset = () => row.getBoundingClientRect().top - top;
  const moved = offset();
  if (Math.abs(moved) < 1) return;
  document.body.style.minHeight = `${scrollY + moved + innerHeight}px`;
  scrollBy(0, moved);
  if (offset() <= -1) find('#overview').style.paddingTop = `${-offset()}px`;
}

/**
 * @param {boolean} isUpdate If not, the reader has asked for other rows, and none is held.
 * @param {() => void} update
 */
export function steadily(isUpdate, update) {
  const focused = document.activeElement;
  const row = isUpdate ? findAll(`#services :is(.service, tr, .fold)${IN_USE}`).at(-1) : undefined;
  const top = row?.getBoundingClientRect().top ?? 0;
  for (const list of LISTS) find(list).classList.toggle('held', isUpdate && find(list).matches(IN_USE));
  find('#overview').style.paddingTop = '';
  if (!row) document.body.style.minHeight = '';
  update();
  // An element that is moved loses the focus.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
  const isInView = top > -innerHeight && top < innerHeight;
  if (row?.isConnected && isInView) putBack(row, top);
}
