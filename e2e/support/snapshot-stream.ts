import { createInterface } from 'node:readline';
import { connect } from 'node:tls';
import { expect } from 'chai';
import { eventually } from './eventually.ts';
import { kubectl, type Pod } from './kubectl.ts';
import { RELEASE, RELEASE_NAMESPACE } from './release.ts';

const SNAPSHOT_AUDIENCE = 'plimsoll.dev/snapshots';

export function tokenOf(namespace: string, serviceAccount: string, audience = SNAPSHOT_AUDIENCE) {
  return kubectl('create', 'token', '-n', namespace, serviceAccount, ...(audience ? [`--audience=${audience}`] : []));
}

/** Stands in for a proxy on one operator's snapshot port, and keeps all that it is sent. */
export class SnapshotStream {
  readonly messages: any[] = [];
  /** Each with its commit's fields, its entries by collection, and `receivedAt`. */
  readonly updates: any[] = [];
  closed = false;
  readonly #socket;

  constructor({ ip }: Pod, ca: string, hello: { token?: string; positions?: object; gateway?: string }) {
    this.#socket = connect({ host: ip, port: 9444, servername: `${RELEASE}.${RELEASE_NAMESPACE}.svc`, ca });
    this.#socket.on('close', () => (this.closed = true));
    this.#socket.write(`${JSON.stringify({ type: 'hello', protocol: 1, positions: {}, ...hello })}\n`);
    let entries: Record<string, object> = {};
    const lines = createInterface(this.#socket).on('error', () => {});
    lines.on('line', (line) => {
      const message = JSON.parse(line);
      if (message.type === 'heartbeat') return void this.#socket.write(`${line}\n`);
      this.messages.push(message);
      if (message.type === 'entries')
        entries[message.collection] = { ...entries[message.collection], ...message.entries };
      if (message.type !== 'commit') return;
      this.updates.push({ ...message, ...entries, receivedAt: Date.now() });
      entries = {};
    });
  }

  /** The names of the entries that it was told to remove. */
  get removals() {
    const entries = this.messages.flatMap((message) => Object.entries(message.entries ?? {}));
    return entries.filter(([, entry]) => entry === null).map(([name]) => name);
  }

  fullState() {
    return eventually(() => {
      expect(this.updates, JSON.stringify(this.messages.at(-1))).not.to.have.length(0);
      return this.updates[0];
    });
  }

  close() {
    this.#socket.destroy();
  }
}
