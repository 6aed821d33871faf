// The top of the page: whether clients are failing, why, and the latest examples.
/** @import { FailureView, Overview, PlacedError } from '../overview-types.ts' */
import { find, setText, setToned, showList } from './dom.js';
import { ago, count, duration, rough, timeOfDay } from './format.js';
import { errorKey, figuresOf, showChart, showStatus } from './traffic.js';

const NO_ROUTE = 'No route';

/**
 * @param {HTMLElement} row
 * @param {PlacedError} error
 */
function showError(row, error) {
  const { cause, place, isService, requests, agoMs } = error;
  showStatus(row, error);
  setText(find('code', row), cause);
  find('.place button', row).hidden = !isService;
  setText(find('.place button', row), isService ? place : '');
  setText(find('.place span', row), isService ? '' : place || NO_ROUTE);
  const whole = requests > 0 ? ` of ${count(Math.max(error.count, requests))}` : '';
  setText(find('.count', row), `${count(error.count)}${whole}`);
  setText(find('.ago', row), ago(agoMs));
}

/**
 * @param {HTMLElement} row
 * @param {FailureView} failure
 */
function showFailure(row, failure) {
  const {
    status,
    details,
    reason,
    filter,
    place = NO_ROUTE,
    endpoint = '',
    replica,
    method,
    host = '',
    path = '',
  } = failure;
  showStatus(row, { ...failure, text: details?.replace(/^[a-z]/, (first) => first.toUpperCase()) ?? failure.text });
  setText(
    find('.more', row),
    [reason !== `status ${status}` && reason, filter && `by ${filter}`].filter(Boolean).join(' · '),
  );
  setText(find('.owner', row), place);
  setText(find('.pod', row), endpoint.slice(endpoint.indexOf('/') + 1));
  setText(find('.replica', row), replica ? `via ${replica}` : '');
  setText(find('.request', row), method ? `${method} ${host}${path}` : host);
  setText(find('.id', row), failure.requestId ?? '');
  setText(find('.time', row), timeOfDay(failure.at));
}

/** @param {readonly FailureView[]} failures */
function showFailures(failures) {
  const panel = find('#failures');
  // In a flood every row is new each second, so none could be read or copied.
  const isHeld = panel.matches('.held:has(td)');
  find('#held').hidden = !isHeld;
  if (isHeld) return;
  panel.classList.toggle(
    'with-ids',
    failures.some(({ requestId }) => requestId),
  );
  showList(find('tbody', panel), '#failure', failures, (failure) => String(failures.indexOf(failure)), showFailure);
}

/** @param {Overview} overview */
export function showRecent({ verdict, traffic, errors, failures, at, windowMs, countedMs }) {
  setToned(find('#verdict'), verdict);
  find('#top').dataset.alarm = verdict.tone ?? '';
  const columnMs = windowMs / (traffic.columns?.length ?? 1);
  const span =
    countedMs < windowMs - columnMs ? `Since ${timeOfDay(at - countedMs)}` : `In the last ${duration(windowMs)}`;
  setText(find('#figures'), [span, ...figuresOf(traffic)].join(' · '));
  const peak = showChart(find('#summary'), traffic);
  setText(find('#from'), timeOfDay(at - windowMs));
  setText(find('#peak'), peak > 0 ? `Peak ${rough((1000 * peak) / columnMs)} requests/s` : '');
  setText(find('#to'), timeOfDay(at));
  showList(find('#errors tbody'), '#error', errors, (error) => `${errorKey(error)} ${error.place}`, showError);
  showFailures(failures);
}
