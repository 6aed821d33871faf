import type { GatewayParametersSpec } from '../../crds/gatewayparameters.generated.ts';
import { LastAccepted } from '../../operator/last-accepted.ts';
import {
  CONTROLLER_NAME,
  GATEWAY_CLASS_NAME,
  type Input,
  type ObjectKey,
  type StatusChange,
} from '../../operator/translate/translation.ts';
import { Translator, type TranslatorOptions } from '../../operator/translate/translator.ts';
import { SnapshotState } from '../../snapshot/delta.ts';
import { titleOf, type Manifest } from '../manifests/manifest.ts';

/** A class of the same name in the files replaces it. */
const IMPLIED_CLASS: Input = {
  kind: 'GatewayClass',
  key: GATEWAY_CLASS_NAME,
  value: { metadata: { name: GATEWAY_CLASS_NAME }, spec: { controllerName: CONTROLLER_NAME } },
};

/** The statuses and snapshots that the operator would produce for a set of manifests. */
export class OfflineCluster {
  /** Keyed by title, like `statuses`. */
  manifests: ReadonlyMap<string, Manifest> = new Map();
  readonly statuses = new Map<string, StatusChange>();
  readonly gateways = new Map<ObjectKey, SnapshotState>();
  /** Those in use, by Gateway. */
  readonly parameters = new Map<ObjectKey, GatewayParametersSpec | undefined>();
  readonly #translator: Translator;
  readonly #lastAccepted = new LastAccepted();

  /** `run` reserves no ports, since its options can change the admin and metrics ports. */
  constructor(options: Omit<TranslatorOptions, 'inCluster'> = {}) {
    this.#translator = new Translator({ inCluster: false, ...options });
  }

  replace(manifests: ReadonlyMap<string, Manifest>): void {
    const inputs: Input[] = [{ kind: 'Clock', key: 'now', value: Date.now() }];
    for (const [title, { kind, key }] of this.manifests) if (!manifests.has(title)) inputs.push({ kind, key });
    if (!manifests.has(titleOf(IMPLIED_CLASS))) inputs.push(IMPLIED_CLASS);
    for (const [title, manifest] of manifests) {
      if (manifest.object !== this.manifests.get(title)?.object)
        inputs.push({ kind: manifest.kind, key: manifest.key, value: manifest.object });
    }
    this.manifests = manifests;
    this.#apply(inputs);
  }

  #apply(inputs: readonly Input[]): void {
    const { statuses, deltas, plans, faults } = this.#translator.apply(inputs);
    for (const change of statuses) {
      if (change.status) this.statuses.set(titleOf(change), change);
      else this.statuses.delete(titleOf(change));
    }
    for (const [key, delta] of deltas) {
      const state = this.gateways.get(key) ?? new SnapshotState();
      state.apply({ version: '', full: false, delta });
      this.gateways.set(key, state);
    }
    for (const [key, plan] of plans) {
      if (plan) this.parameters.set(key, plan.parameters);
      else for (const byGateway of [this.gateways, this.parameters]) byGateway.delete(key);
    }
    if (faults[0]) throw new Error(`cannot translate ${faults[0].subject}: ${faults[0].message}`);
    if (plans.size > 0) this.#apply(this.#lastAccepted.notePlans(plans));
  }
}
