/** @import { BreakerView, EndpointView, PortView, ServiceView } from '../overview-types.ts' */
import { find, setText, showList } from './dom.js';
import { count, plural, rough } from './format.js';

/** A few requests in flight should not look like a full pod. */
const MIN_IN_FLIGHT_SCALE = 10;
/** Among many pods, a share's bar is full at this many times the even share, or else none could be seen. */
const EVEN_SHARES_PER_BAR = 10;
/** Nor should a few milliseconds look slow. */
const MIN_LATENCY_SCALE_MS = 100;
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
  else showGauge(cell, `${rough(share * 100)}%`, share / scale);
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
 * @param {BreakerView} breaker
 */
function showBreaker(about, { inFlight, limit, gatewayLimit, adaptive, queue }) {
  showMeter(find('.breaker', about), inFlight, limit);
  setText(find('.scope', about), gatewayLimit ? `This replica’s share of the Gateway’s ${count(gatewayLimit)}` : '');
  showMeter(find('.adaptive', about), adaptive?.pending ?? 0, adaptive?.limit);
  const { latencyMs, baselineMs = 0 } = adaptive ?? {};
  const latency = latencyMs === undefined ? '' : `Latency ${rough(latencyMs)} ms, baseline ${rough(baselineMs)} ms`;
  setText(find('.baseline', about), latency);
  showMeter(find('.queue', about), queue?.length ?? 0, queue?.maxLength);
}

/**
 * @param {HTMLElement} cell
 * @param {EndpointView} endpoint
 */
function showHealth(cell, { faults, draining, estimate }) {
  const { slowness = 1, failureRate = 0 } = estimate ?? {};
  const warnings = [
    ...(draining ? ['Terminating'] : []),
    ...(slowness > 1 ? [`${rough(slowness)}× slower`] : []),
    ...(failureRate > 0 ? [`${rough(failureRate * 100)}% failing`] : []),
  ];
  setText(cell, [...faults, ...warnings].join(', ') || 'Healthy');
  cell.dataset.tone = faults.length > 0 ? 'bad' : warnings.length > 0 ? 'warn' : 'good';
}

/** @param {PortView} port */
function noteOn({ ringSharedWith, zone, recentRequests }) {
  if (ringSharedWith.length > 0)
    return `On one ring with ${ringSharedWith.join(', ')}. These shares are of this Service’s part.`;
  if (!zone) return '';
  if (zone.name === undefined) return 'This replica has no zone, so it prefers none.';
  const stayed =
    recentRequests > 0 ? ` and ${rough((100 * zone.recentRequests) / recentRequests)}% of the traffic` : '';
  return `This replica’s zone, ${zone.name}, has ${plural(zone.endpoints, 'endpoint')}${stayed}.`;
}

/**
 * @param {HTMLElement} body
 * @param {PortView} port
 */
function showEndpoints(body, { name: cluster, endpoints, size, recentRequests: total }) {
  const namespace = cluster.slice(0, cluster.indexOf('/') + 1);
  const inFlightScale = Math.max(MIN_IN_FLIGHT_SCALE, ...endpoints.map(({ inFlight }) => inFlight));
  const shares = endpoints.map((one) => Math.max(one.recentRequests / (total || 1), one.ringShare ?? 0));
  const shareScale = Math.min(1, Math.max(EVEN_SHARES_PER_BAR / size, ...shares));
  const latencyScale = Math.max(MIN_LATENCY_SCALE_MS, ...endpoints.map(({ estimate }) => estimate?.latencyMs ?? 0));
  /** @type {(row: HTMLElement, endpoint: EndpointView) => void} */
  const fill = (row, endpoint) => {
    const { name, address, inFlight, recentRequests, ringShare, zone, estimate } = endpoint;
    setText(find('.name', row), name.startsWith(namespace) ? name.slice(namespace.length) : name);
    setText(find('.address', row), [address !== name && address, zone].filter(Boolean).join(' · '));
    showHealth(find('.health', row), endpoint);
    showGauge(find('.in-flight', row), count(inFlight), inFlight / inFlightScale);
    showShare(find('.traffic', row), total > 0 ? recentRequests / total : undefined, shareScale);
    const latencyMs = estimate?.latencyMs ?? undefined;
    if (latencyMs === undefined) showShare(find('.ring', row), ringShare, shareScale);
    else showGauge(find('.ring', row), `${count(latencyMs)} ms`, latencyMs / latencyScale);
  };
  showList(body, '#endpoint', endpoints, ({ name, address }) => `${name} ${address}`, fill);
}

/**
 * @param {HTMLElement} element
 * @param {PortView} port
 * @param {number} windowMs
 */
function showPort(element, port, windowMs) {
  const { name, endpoints, size, matching, foldable, recentRequests } = port;
  find('table', element).ariaLabel = `Endpoints of ${name}`;
  const listed = `${matching < size ? `${count(matching)} of ` : ''}${plural(size, 'endpoint')}`;
  setText(find('.heading', element), `Port ${name.slice(name.lastIndexOf(':') + 1)} · ${listed}`);
  setText(find('.rate', element), recentRequests > 0 ? `${rough((recentRequests * 1000) / windowMs)}/s` : '');
  // Only `ConsistentHash` has a ring, and it never has estimates, so they share a column.
  setText(find('.measure', element), endpoints[0]?.estimate ? 'Latency' : 'Ring');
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
 * @param {readonly ServiceView[]} services
 * @param {number} windowMs
 */
export function showServices(services, windowMs) {
  /** @type {(element: HTMLElement, service: ServiceView) => void} */
  const fill = (element, { name, policy, features, troubles, breaker, ports }) => {
    const about = find('.about', element);
    const slash = name.indexOf('/') + 1;
    setText(find('.namespace', about), name.slice(0, slash));
    setText(find('.name', about), name.slice(slash));
    // A policy is in its Service's namespace.
    setText(find('.policy', about), policy ? `Policy ${policy.slice(slash)}` : 'No policy');
    showList(find('.features', about), '#feature', features, String, setText);
    showBreaker(about, breaker);
    showList(find('.troubles', about), '#trouble', troubles, String, setText);
    showList(find('.ports', element), '#port', ports, nameOf, (child, port) => showPort(child, port, windowMs));
  };
  showList(find('#services'), '#service', services, nameOf, fill);
}

/** @param {{ name: string }} view */
function nameOf({ name }) {
  return name;
}
