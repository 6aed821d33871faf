// Only `plimsoll dashboard` has this part of the page.
/** @import { Overview, Toned } from '../overview-types.ts' */
/** @import { ReplicaState, ReplicaView } from '../replica-types.ts' */
import { server } from './ask.js';
import { find, setText, setToned, showList } from './dom.js';
import { count, duration, percent } from './format.js';

/** Up to here, the figures are about as fresh as the page's polls. */
const USUAL_INTERVAL_MS = 1500;

/** @type {Record<ReplicaState, Toned>} */
const STATES = {
  serving: { text: 'Serving', tone: 'good' },
  terminating: { text: 'Terminating', tone: undefined },
  starting: { text: 'Starting', tone: undefined },
  connecting: { text: 'Connecting', tone: undefined },
  unready: { text: 'Not ready', tone: 'warn' },
  otherRelease: { text: 'Other release', tone: 'warn' },
  unreachable: { text: 'Unreachable', tone: 'bad' },
  gone: { text: 'Gone', tone: undefined },
};

/**
 * @param {HTMLElement} row
 * @param {ReplicaView} replica
 */
function showReplica(row, { name, state, reason = '', zone = '', version, inFlight, traffic, differences }) {
  row.classList.toggle('quiet', state === 'gone');
  setText(find('.name', row), name);
  setText(find('.address', row), zone);
  const { text, tone } = STATES[state];
  const isInDoubt = tone === 'good' && (differences.length > 0 || Boolean(traffic?.errors));
  setToned(find('.state', row), { text, tone: isInDoubt ? undefined : tone });
  setText(find('.version', row), version || '–');
  setText(find('.open', row), inFlight === undefined ? '–' : count(inFlight));
  setText(find('.sent', row), traffic ? count(traffic.requests) : '–');
  const rate = traffic?.errors ? ` (${percent(traffic.errors / Math.max(traffic.errors, traffic.requests))})` : '';
  setText(find('.failing', row), traffic ? `${count(traffic.errors)}${rate}` : '–');
  const remarks = [reason.replace(/^[a-z]/, (first) => first.toUpperCase()), ...differences];
  setToned(find('.remarks', row), {
    text: remarks.filter(Boolean).join('\n'),
    tone: differences[0] ? 'warn' : undefined,
  });
}

/** @param {Overview} overview */
export function showReplicas({ replicas, version }) {
  if (!replicas) return;
  const { gateway, intervalMs, gaps, pods } = replicas;
  server.name = 'The dashboard command';
  document.title = `Plimsoll · ${gateway}`;
  const states = Object.entries(STATES).flatMap(([state, { text }]) => {
    const amount = pods.filter((pod) => pod.state === state).length;
    return amount > 0 ? `${count(amount)} ${text.toLowerCase()}` : [];
  });
  const pace = intervalMs > USUAL_INTERVAL_MS && `read every ${duration(intervalMs)}`;
  setText(find('#replica'), [`Gateway ${gateway}`, states.join(', '), pace].filter(Boolean).join(' · '));
  find('#gaps').hidden = gaps.length === 0;
  setText(find('#gaps'), gaps.join(' '));
  find('#replicas').hidden = pods.length === 0;
  showList(find('#replicas tbody'), '#replica-row', pods, ({ name }) => name, showReplica);
  if (!version) setText(find('#nothing'), 'No replica has reported a snapshot.');
}
