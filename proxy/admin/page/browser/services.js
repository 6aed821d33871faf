/** @import { EndpointView, Overview, PortView, ServiceView, SplitView } from '../overview-types.ts' */
/** @import { BreakerReport } from '../report-types.ts' */
import { find, setText, setToned, showList } from './dom.js';
import { ago, count, duration, percent, plural, rough } from './format.js';
import { errorKey, figuresOf, showChart, showStatus } from './traffic.js';

/** A few requests in flight should not look like a full pod. */
const MIN_IN_FLIGHT_SCALE = 10;
/** Among many pods, a share's bar is full at this many times the even share, or else none could be seen. */
const EVEN_SHARES_PER_BAR = 10;
const NEARLY_FULL = 0.8;

/**
 * @param {HTMLElement} container
 * @param {string} figure
 * @param {number} [fill] From 0 to 1. Absent: no bar.
 */
function showGauge(container, figure, fill) {
  setText(find('.figure', container), figure);
  find('.gauge', container).classList.toggle('blank', fill === undefined);
  find('.bar', container).style.setProperty('--fill', String(Math.min(1, fill ?? 0)));
}

/**
 * @param {HTMLElement} cell
 * @param {number | undefined} share
 * @param {number} scale
 */
function showShare(cell, share, scale) {
  if (share === undefined) showGauge(cell, '–');
  else showGauge(cell, percent(share), share / scale);
}

/**
 * @param {HTMLElement} meter
 * @param {number} used
 * @param {number | null | undefined} limit Absent: the feature is off. `null`: no limit is needed now.
 */
function showMeter(meter, used, limit) {
  meter.hidden = limit === undefined;
  const fill = limit ? used / limit : 0;
  if (limit === null) showGauge(meter, 'None needed now');
  else showGauge(meter, `${count(used)} of ${count(limit ?? 0)}`, fill);
  meter.dataset.tone = fill >= 1 ? 'bad' : fill >= NEARLY_FULL ? 'warn' : '';
}

/**
 * @param {HTMLElement} about
 * @param {BreakerReport} breaker
 * @param {boolean} isSum
 */
function showBreaker(about, { inFlight, limit, gatewayLimit, adaptive, queue }, isSum) {
  showMeter(find('.breaker', about), inFlight, limit);
  const whose = isSum ? 'The replicas’ shares' : 'This replica’s share';
  setText(find('.scope', about), gatewayLimit ? `${whose} of the Gateway’s ${count(gatewayLimit)}` : '');
  showMeter(find('.adaptive', about), adaptive?.pending ?? 0, adaptive?.limit);
  const { latencyMs, baselineMs = 0 } = adaptive ?? {};
  const latency = latencyMs === undefined ? '' : `Latency ${rough(latencyMs)} ms, baseline ${rough(baselineMs)} ms`;
  setText(find('.baseline', about), latency);
  showMeter(find('.queue', about), queue?.length ?? 0, queue?.maxLength);
}

/**
 * @param {HTMLElement} element
 * @param {SplitView} split
 */
function showSplit(element, { rule, weight, share }) {
  showShare(element, share, 1);
  setText(find('.rule', element), `Weight ${percent(weight)} in ${rule}`);
}

/** @param {PortView} port */
function noteOn({ ringSharedWith, zone }) {
  if (ringSharedWith) return `On one ring with ${ringSharedWith.join(', ')}. These shares are of this Service’s part.`;
  if (!zone) return '';
  const stayed = zone.share === undefined ? '' : `${percent(zone.share)} of the traffic`;
  if (zone.endpoints === undefined) return stayed && `${stayed} stayed in its replica’s zone.`;
  if (zone.name === undefined) return 'This replica has no zone, so it prefers none.';
  return `This replica’s zone, ${zone.name}, has ${plural(zone.endpoints, 'endpoint')}${stayed && ` and ${stayed}`}.`;
}

/**
 * @param {HTMLElement} cell
 * @param {EndpointView} endpoint
 */
function showErrors(cell, { traffic: { errors } }) {
  const total = errors.reduce((sum, error) => sum + error.count, 0);
  setToned(cell, { text: total > 0 ? count(total) : '–', tone: errors[0]?.tone });
}

/**
 * @param {HTMLElement} body
 * @param {PortView} port
 */
function showEndpoints(body, { name: cluster, endpoints, size, requests: total }) {
  const namespace = cluster.slice(0, cluster.indexOf('/') + 1);
  const inFlightScale = Math.max(MIN_IN_FLIGHT_SCALE, ...endpoints.map(({ inFlight }) => inFlight));
  const shares = endpoints.map((one) => Math.max(one.traffic.requests / (total || 1), one.ringShare ?? 0));
  const shareScale = Math.min(1, Math.max(EVEN_SHARES_PER_BAR / size, ...shares));
  /** @type {(row: HTMLElement, endpoint: EndpointView) => void} */
  const fill = (row, endpoint) => {
    const { name, address, zone, health, inFlight, ringShare, traffic } = endpoint;
    const { requests, errors, p50Ms, p99Ms = 0 } = traffic;
    row.dataset.name = name;
    setText(find('.name', row), name.startsWith(namespace) ? name.slice(namespace.length) : name);
    setText(find('.address', row), [address !== name && address, zone].filter(Boolean).join(' · '));
    const causes = errors.map((error) => `${count(error.count)} × ${error.status || ''} ${error.text}`);
    setText(find('.pod-causes', row), causes.join('\n').replaceAll('  ', ' '));
    setToned(find('.health', row), health);
    showGauge(find('.in-flight', row), count(inFlight), inFlight / inFlightScale);
    setText(find('.requests', row), requests > 0 ? count(requests) : '–');
    showErrors(find('.errors', row), endpoint);
    setText(find('.latency', row), p50Ms === undefined ? '–' : `${duration(p50Ms)} / ${duration(p99Ms)}`);
    showShare(find('.traffic', row), total > 0 && size > 1 ? requests / total : undefined, shareScale);
    showShare(find('.ring', row), ringShare, shareScale);
  };
  showList(body, '#endpoint', endpoints, ({ name, address }) => `${name} ${address}`, fill);
}

/**
 * @param {HTMLElement} element
 * @param {PortView} port
 */
function showPort(element, port) {
  const { name, endpoints, size, matching, foldable } = port;
  find('table', element).ariaLabel = `Endpoints of ${name}`;
  const listed = `${matching < size ? `${count(matching)} of ` : ''}${plural(size, 'endpoint')}`;
  setText(find('.heading', element), `Port ${name.slice(name.lastIndexOf(':') + 1)} · ${listed}`);
  // A lone pod's 100% could be taken for its part of a split.
  element.classList.toggle('shared', size > 1);
  element.classList.toggle(
    'hashed',
    endpoints.some(({ ringShare }) => ringShare !== undefined),
  );
  showEndpoints(find('tbody', element), port);

  setText(find('.dns', element), port.externalNames?.join('\n') ?? '');
  setText(find('.note', element), noteOn(port));
  const fold = find('.fold', element);
  const isOpen = endpoints.length === matching;
  fold.hidden = !foldable;
  fold.dataset.cluster = name;
  fold.ariaExpanded = String(isOpen);
  setText(fold, isOpen ? 'Show fewer' : `Show all ${count(matching)}`);
}

/**
 * @param {HTMLElement} element
 * @param {ServiceView} service
 */
function showTraffic(element, { traffic }) {
  setText(find('.figures', element), [plural(traffic.requests, 'request'), ...figuresOf(traffic)].join(' · '));
  showChart(element, traffic);
  showList(find('.causes', element), '#cause', traffic.errors, errorKey, (line, error) => {
    showStatus(line, error);
    setText(find('.more', line), `· ${plural(error.count, 'time')} · ${ago(error.agoMs)}`);
  });
}

/** @param {Overview} overview */
export function showServices({ services, replica }) {
  /** @type {(element: HTMLElement, service: ServiceView) => void} */
  const fill = (element, service) => {
    const { name, policy, features, troubles, warnings, breaker, splits, ports } = service;
    const about = find('.about', element);
    const slash = name.indexOf('/') + 1;
    element.dataset.alarm = troubles[0]?.tone ?? '';
    setText(find('.namespace', about), name.slice(0, slash));
    setText(find('.name', about), name.slice(slash));
    const tags = [...troubles, ...warnings.map((text) => /** @type {const} */ ({ text, tone: 'warn' }))];
    // Their figures change, so their places are their keys.
    showList(find('.troubles', about), '#trouble', tags, (tag) => String(tags.indexOf(tag)), setToned);
    // A policy is in its Service's namespace.
    setText(find('.policy', about), policy ? `Policy ${policy.slice(slash)}` : 'No policy');
    showList(find('.features', about), '#feature', features, String, setText);
    showBreaker(about, breaker, !replica);
    showList(find('.splits', about), '#split', splits, (split) => String(splits.indexOf(split)), showSplit);
    showTraffic(find('.recent', element), service);
    showList(find('.ports', element), '#port', ports, nameOf, showPort);
  };
  showList(find('#services'), '#service', services, nameOf, fill);
}

/** @param {{ name: string }} view */
function nameOf({ name }) {
  return name;
}
