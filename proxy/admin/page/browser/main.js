/** @import { Overview } from '../overview-types.ts' */
import { ask } from './ask.js';
import { find, setText } from './dom.js';
import { startExplainForm } from './explain.js';
import { timeOfDay } from './format.js';
import { namesToKeep, steadily } from './hold.js';
import { showRecent } from './recent.js';
import { showReplicas } from './replicas.js';
import { showServices } from './services.js';
import { showSummary } from './summary.js';

const POLL_MS = 1000;
const TYPING_MS = 120;

const filter = /** @type {HTMLInputElement} */ (find('#filter'));
const timeWindow = /** @type {HTMLSelectElement} */ (find('#window'));
/** @type {Set<string>} */
const open = new Set();
let page = 0;
let paused = false;
let timer = 0;
/** Only the answer to the latest question is shown. */
let latest = 0;
/** @type {Overview | undefined} */
let shown;
/** The filter, page and window of what is on show. */
let shownFor = '';
/** Why the latest question got no answer, if it did not. */
let failure = '';
/** Whether the figures on show were asked for as paused ones. */
let isShownPaused = false;
/** Other figures have replaced those that were paused. */
let hasLostPause = false;
/** The tab has been hidden since the last answer, and a hidden tab asks nothing. */
let wasHidden = false;

/** @returns {[text: string, tone: string]} */
function stateOf() {
  if (failure) return ['Not live', 'bad'];
  if (paused) return [shown ? `Paused at ${timeOfDay(shown.at)}` : 'Paused', 'warn'];
  if (wasHidden) return [document.hidden ? 'Not live while hidden' : 'Connecting', ''];
  return shown?.shuttingDown ? ['Shutting down', 'bad'] : ['Live', 'live'];
}

function showState() {
  const readAt = shown ? timeOfDay(shown.at) : '';
  const [text, tone] = stateOf();
  setText(find('#state'), text);
  find('#state').dataset.tone = tone;
  document.body.classList.toggle('stale', Boolean(failure));
  const advice = failure
    ? [failure, readAt && `These figures are from ${readAt}.`, !paused && 'Trying again.']
    : [
        hasLostPause && 'The paused figures are no longer kept, so these are newer.',
        shown?.shuttingDown && 'The proxy is shutting down. It closes its ports, and lets open requests finish.',
      ];
  const outage = advice.filter(Boolean).join(' ');
  find('#outage').hidden = !outage;
  setText(find('#outage'), outage);
}

/** @param {Overview} overview */
function show(overview) {
  shown = overview;
  page = overview.page;
  showSummary(overview);
  showRecent(overview);
  showReplicas(overview);
  showServices(overview);
}

async function refresh() {
  const turn = ++latest;
  const query = new URLSearchParams({ filter: filter.value, page: String(page), window: timeWindow.value });
  const askedFor = query.toString();
  // Rows may move when the reader has asked for others.
  const isUpdate = askedFor === shownFor;
  for (const cluster of open) query.append('open', cluster);
  for (const name of isUpdate ? namesToKeep() : []) query.append('keep', name);
  if (shown?.reading && (paused || isShownPaused)) query.set(paused ? 'reading' : 'resumed', shown.reading);
  try {
    /** @type {Overview} */
    const overview = JSON.parse(await ask(`overview?${query.toString()}`));
    if (turn !== latest) return;
    shownFor = askedFor;
    failure = '';
    isShownPaused = query.has('reading');
    hasLostPause = isShownPaused && (hasLostPause || overview.reading !== query.get('reading'));
    wasHidden = document.hidden;
    steadily(isUpdate, () => {
      show(overview);
      showState();
    });
  } catch (error) {
    if (turn !== latest) return;
    failure = /** @type {Error} */ (error).message;
    showState();
  }
  if (!paused && !document.hidden) refreshIn(POLL_MS);
}

/** @param {number} delayMs */
function refreshIn(delayMs) {
  latest++;
  clearTimeout(timer);
  timer = setTimeout(() => void refresh(), delayMs);
}

/** @param {number} step */
function turnPage(step) {
  page = Math.max(0, page + step);
  refreshIn(0);
  find('#overview').scrollIntoView();
}

filter.value = new URLSearchParams(location.search).get('filter') ?? '';
filter.addEventListener('input', () => {
  page = 0;
  history.replaceState(null, '', filter.value ? `?filter=${encodeURIComponent(filter.value)}` : location.pathname);
  refreshIn(TYPING_MS);
});
timeWindow.addEventListener('change', () => refreshIn(0));
find('#errors').addEventListener('click', ({ target }) => {
  if (!(target instanceof HTMLButtonElement)) return;
  filter.value = target.textContent;
  filter.dispatchEvent(new Event('input'));
  find('#overview').scrollIntoView();
});
find('#previous').addEventListener('click', () => turnPage(-1));
find('#next').addEventListener('click', () => turnPage(1));
find('#services').addEventListener('click', ({ target }) => {
  const { cluster } = /** @type {HTMLElement} */ (target).dataset;
  if (cluster === undefined) return;
  if (!open.delete(cluster)) open.add(cluster);
  refreshIn(0);
});
find('#pause').addEventListener('click', () => {
  paused = !paused;
  setText(find('#pause'), paused ? 'Resume' : 'Pause');
  timeWindow.disabled = paused;
  if (paused) showState();
  // On a pause, this makes the proxy keep the figures on show.
  refreshIn(0);
});
document.addEventListener('visibilitychange', () => {
  if (paused) return;
  wasHidden = true;
  showState();
  if (!document.hidden) refreshIn(0);
});
startExplainForm();
refreshIn(0);
