/** @import { Overview } from '../overview-types.ts' */
import { ask } from './ask.js';
import { find, setText } from './dom.js';
import { startExplainForm } from './explain.js';
import { showServices } from './services.js';
import { showSummary } from './summary.js';

const POLL_MS = 1000;
const TYPING_MS = 120;

const filter = /** @type {HTMLInputElement} */ (find('#filter'));
/** @type {Set<string>} */
const open = new Set();
let page = 0;
let paused = false;
let timer = 0;
/** Only the answer to the latest question is shown. */
let latest = 0;
/** The time of day of the figures on show. */
let readAt = '';
/** Why the latest question got no answer, if it did not. */
let failure = '';

function showState() {
  const [text, tone] = failure
    ? ['Not live', 'bad']
    : paused
      ? [`Paused ${readAt && `at ${readAt}`}`, 'warn']
      : ['Live', 'good'];
  setText(find('#state'), text);
  find('#state').dataset.tone = tone;
  document.body.classList.toggle('stale', Boolean(failure));
  find('#outage').hidden = !failure;
  const advice = [failure, readAt && `These figures are from ${readAt}.`, !paused && 'Trying again.'];
  setText(find('#outage'), failure ? advice.filter(Boolean).join(' ') : '');
}

async function refresh() {
  const turn = ++latest;
  const query = new URLSearchParams({ filter: filter.value, page: String(page) });
  for (const cluster of open) query.append('open', cluster);
  try {
    /** @type {Overview} */
    const overview = JSON.parse(await ask(`overview?${query.toString()}`));
    if (turn !== latest) return;
    page = overview.page;
    readAt = new Date().toLocaleTimeString();
    showSummary(overview);
    showServices(overview.services, overview.windowMs);
    failure = '';
  } catch (error) {
    if (turn !== latest) return;
    failure = /** @type {Error} */ (error).message;
  }
  showState();
  if (!paused && !document.hidden) refreshIn(POLL_MS);
}

function cancelRefresh() {
  latest++;
  clearTimeout(timer);
}

/** @param {number} delayMs */
function refreshIn(delayMs) {
  cancelRefresh();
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
  if (!paused) return refreshIn(0);
  cancelRefresh();
  showState();
});
document.addEventListener('visibilitychange', () => {
  if (document.hidden || paused) return;
  // A hidden tab asks nothing, so what it shows is old until the answer comes.
  setText(find('#state'), 'Connecting');
  find('#state').dataset.tone = '';
  refreshIn(0);
});
startExplainForm();
refreshIn(0);
