import { setTimeout as sleep } from 'node:timers/promises';
import { Connection } from '../../operator/kube/connection.ts';
import { eventually } from './eventually.ts';

const PAUSE_MS = 40;
const POLICY = {
  apiVersion: 'gateway.networking.k8s.io/v1alpha2',
  kind: 'BackendLBPolicy',
  metadata: { name: 'dry-run' },
  spec: { targetRefs: [{ kind: 'Service', name: 'orders' }], loadBalancing: { type: 'Random' } },
};

/** Resolves with the API server's refusal of a valid policy, if any. Nothing is stored. */
export async function admissionFailure(): Promise<string | undefined> {
  // Not kubectl, which takes too long to start for a failure of a few milliseconds to be met.
  const connection = Connection.fromEnvironment();
  const path = `/apis/${POLICY.apiVersion}/namespaces/default/backendlbpolicies`;
  try {
    await connection.json({ method: 'POST', path, query: { dryRun: 'All' }, body: POLICY, timeoutMs: 30_000 });
    return undefined;
  } catch (error) {
    return String(error);
  } finally {
    connection.close();
  }
}

export function admitting() {
  return eventually(async () => {
    const failure = await admissionFailure();
    if (failure) throw new Error(failure);
  });
}

/** Submits policies before, during and after `action`, and returns the failures. */
export async function admissionFailuresDuring(action: () => Promise<unknown>) {
  const outcomes = [await admissionFailure()];
  const done = new AbortController();
  const submitting = (async () => {
    while (!done.signal.aborted) outcomes.push((await Promise.all([admissionFailure(), sleep(PAUSE_MS)]))[0]);
  })();
  await action().finally(() => {
    done.abort();
    return submitting;
  });
  return [...outcomes, await admissionFailure()].filter(Boolean);
}
