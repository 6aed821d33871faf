import type { Delta } from '../../snapshot/delta.ts';
import type { Secret } from '../../snapshot/secret.ts';
import { SESSION_KEYS } from '../../snapshot/session-keys.ts';
import { mergeDelta, type Positions } from '../../snapshot/wire.ts';
import type { ObjectKey, Translation } from '../translate/translation.ts';
import { Channel } from './channel.ts';
import { PolicyGate, type PolicyGateOptions } from './policy-gate.ts';

export interface PublisherOptions extends Pick<PolicyGateOptions, 'storageOf' | 'patienceMs'> {
  readonly positions: () => Positions;
  /** Nothing where the proxies read their own key file. */
  readonly sessionKeysFor: (namespace: string) => Secret | undefined;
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

  /** Resolves once the policy changes now held back for a Gateway are out. Another replica may have sent them. */
  whenReleased(gateway: ObjectKey): Promise<void> {
    return this.#gate.whenReleased(gateway);
  }

  /** `policies` are those whose object or wanted status changed with this translation. */
  update({ plans, deltas }: Pick<Translation, 'plans' | 'deltas'>, policies: Iterable<ObjectKey>): void {
    const passed = this.#gate.pass(deltas, policies);
    for (const [gateway, plan] of plans) {
      const channel = this.#channels.get(gateway);
      if (channel && plan && plan.uid !== channel.uid) this.#dismiss(channel);
      if (plan) {
        const next = channel ?? new Channel(plan.namespace);
        next.uid = plan.uid;
        this.#channels.set(gateway, next);
        passed.set(gateway, mergeDelta(this.#keysOf(next), passed.get(gateway) ?? {}));
      } else if (channel) {
        // Its proxies keep what they have, and so can finish their requests, until their pods go.
        this.#dismiss(channel);
        this.#channels.delete(gateway);
      }
    }
    this.#publish(passed);
  }

  sessionKeysChanged(): void {
    this.#publish(new Map([...this.#channels].map(([gateway, channel]) => [gateway, this.#keysOf(channel)])));
  }

  stop(): void {
    this.#gate.stop();
  }

  #keysOf({ namespace }: Channel): Delta {
    return { secrets: { [SESSION_KEYS]: this.#options.sessionKeysFor(namespace) ?? null } };
  }

  #publish(deltas: ReadonlyMap<ObjectKey, Delta>): void {
    if (deltas.size === 0) return;
    const positions = this.#options.positions();
    for (const [gateway, delta] of deltas) this.#channels.get(gateway)?.publish(delta, positions);
  }

  #dismiss(channel: Channel): void {
    for (const subscriber of channel.subscribers) subscriber.end('its Gateway is gone or no longer accepted');
    channel.subscribers.clear();
  }
}
