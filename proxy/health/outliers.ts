import type { Endpoint } from '../balancing/endpoint.ts';
import { EJECTED } from '../balancing/ledger.ts';

/**
 * Counts a backend's response, on the worker that got it, so that the very next request already avoids a pod that it
 * ejects. True if it did: the main thread must then be told, since it ends ejections.
 */
export function ejectsOutlier({ cluster, ledger, slot, gone, health }: Endpoint, status: number): boolean {
  const policy = cluster.spec.outlierDetection;
  if (!policy || gone || health & EJECTED) return false;
  if (status < 500) ledger.endFailures(slot);
  if (status < 500 || ledger.addFailure(slot) < policy.consecutive5xx) return false;
  const endpoints = [...cluster.byId.values()];
  const allowed = Math.floor((endpoints.length * policy.maxEjectionPercent) / 100);
  const ejected = (): number => endpoints.filter((endpoint) => endpoint.health & EJECTED).length;
  if (ejected() >= allowed || !ledger.raise(slot, EJECTED)) return false;
  if (ejected() <= allowed) return true;
  // Another worker took the last place at the same moment.
  ledger.clear(slot, EJECTED);
  return false;
}
