import type { Delta } from '../../snapshot/delta.ts';
import type { Secret } from '../../snapshot/secret.ts';
import { SESSION_KEYS } from '../../snapshot/session-keys.ts';
import { STORE_CREDENTIALS } from '../../snapshot/store-credentials.ts';
import { mergeDelta, type Positions } from '../../snapshot/wire.ts';
import type { ObjectKey, Translation } from '../translate/translation.ts';
import { Channel, GATEWAY_GONE } from './channel.ts';
import { PolicyGate, type PolicyGateOptions } from './policy-gate.ts';

export interface PublisherOptions extends Pick<PolicyGateOptions, 'storageOf' | 'timeoutMs'> {
  readonly positions: () => Positions;
  /** Returns `undefined` if the proxies read their own key file. */
  readonly sessionKeysFor: (namespace: string) => Secret | undefined;
  readonly storeCredentials: () => Secret | undefined;
}

/** Turns translations into each Gateway's published state. */
export class Publisher {
  readonly #options: PublisherOptions;
  readonly #channels = new Map<ObjectKey, Channel>();
  readonly channels: ReadonlyMap<ObjectKey, Channel> = this.#channels;
  readonly #gate: PolicyGate;

  constructor(options: PublisherOptions) {
    this.#options = options;
    this.#gate = new PolicyGate({
      ...options,
      published: (gateway, cluster) => this.#channels.get(gateway)?.state.backendClusters.get(cluster),
      onTimeout: (deltas) => this.#publish(deltas),
    });
  }

  /** Resolves once a Gateway's held policy changes are published. Another replica may already have sent them. */
  whenReleased(gateway: ObjectKey): Promise<void> {
    return this.#gate.whenReleased(gateway);
  }

  update({ plans, deltas }: Pick<Translation, 'plans' | 'deltas'>, policies: Iterable<ObjectKey>): void {
    const passed = this.#gate.pass(deltas, policies);
    for (const [gateway, plan] of plans) {
      const channel = this.#channels.get(gateway);
      if (channel && plan && plan.uid !== channel.uid) this.#disconnect(channel);
      if (plan) {
        const next = channel ?? new Channel(plan.namespace);
        next.uid = plan.uid;
        this.#channels.set(gateway, next);
        passed.set(gateway, mergeDelta(this.#keysOf(next), passed.get(gateway) ?? {}));
      } else if (channel) {
        // Its proxies keep their last snapshot until their pods end, so they can finish their requests.
        this.#disconnect(channel);
        this.#channels.delete(gateway);
      }
    }
    this.#publish(passed);
  }

  keysChanged(): void {
    this.#publish(new Map([...this.#channels].map(([gateway, channel]) => [gateway, this.#keysOf(channel)])));
  }

  stop(): void {
    this.#gate.stop();
  }

  #keysOf({ namespace }: Channel): Delta {
    const { sessionKeysFor, storeCredentials } = this.#options;
    return {
      secrets: { [SESSION_KEYS]: sessionKeysFor(namespace) ?? null, [STORE_CREDENTIALS]: storeCredentials() ?? null },
    };
  }

  #publish(deltas: ReadonlyMap<ObjectKey, Delta>): void {
    if (deltas.size === 0) return;
    const positions = this.#options.positions();
    for (const [gateway, delta] of deltas) this.#channels.get(gateway)?.publish(delta, positions);
  }

  #disconnect(channel: Channel): void {
    for (const subscriber of channel.subscribers) subscriber.end(GATEWAY_GONE);
    channel.subscribers.clear();
  }
}
