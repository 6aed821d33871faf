/** @import { Overview } from '../overview-types.ts' */
import { find, setText, showList } from './dom.js';
import { count } from './format.js';

/** @param {Overview} overview */
function whyEmpty({ version, totals }) {
  if (totals.services > 0) return 'No Service matches the filter.';
  return version ? 'No route of this Gateway leads to a Service.' : 'The proxy is waiting for its first snapshot.';
}

/**
 * What is around the recent traffic and the list of Services.
 * @param {Overview} overview
 */
export function showSummary(overview) {
  const { replica, problems, totals, matching, page, pages } = overview;
  if (replica) {
    document.title = `Plimsoll · ${replica}`;
    setText(find('#replica'), `Replica ${replica}`);
  }
  find('#problems').hidden = problems.length === 0;
  showList(find('#problems ul'), '#problem', problems, String, setText);
  const listed =
    matching < totals.services ? `${count(matching)} of ${count(totals.services)}` : `${count(matching)} in all`;
  setText(find('#totals'), `${listed} · ${count(totals.inFlight)} in flight`);
  find('#troubled').hidden = totals.troubled === 0;
  setText(find('#troubled'), `${count(totals.troubled)} in trouble`);
  find('#troubled').dataset.tone = overview.verdict.tone === 'bad' ? 'bad' : 'warn';
  setText(find('#nothing'), matching > 0 ? '' : whyEmpty(overview));

  find('#pages').hidden = pages === 1;
  setText(find('#page'), `Page ${page + 1} of ${pages}`);
  find('#previous').toggleAttribute('disabled', page === 0);
  find('#next').toggleAttribute('disabled', page === pages - 1);
  const legend = [
    replica ? 'All figures are this replica’s.' : 'Figures are sums over the replicas.',
    'p50 and p99 are times to a response’s head, rounded up.',
    'Share is a pod’s part of its port’s requests, and Ring its part of all possible hash keys.',
  ];
  setText(find('#legend'), legend.join(' '));
}
