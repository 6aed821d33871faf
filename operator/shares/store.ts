import type { KubeClient, Named } from '../kube/client.ts';
import { placeOf, RESOURCES } from '../kube/resources.ts';
import type { LiveObject } from '../provision/kinds.ts';
import { proxyName } from '../provision/names.ts';
import { controllerOf, ownerReference } from '../provision/ownership.ts';
import type { KubeObject, ObjectKey } from '../translate/translation.ts';
import type { Pod } from './allocator.ts';
import { parseBook, type Book } from './book.ts';

const BOOK_ENTRY = 'shares.v1.json';

/** One Gateway's book, in a ConfigMap that the Gateway owns, and its pods. */
export class ShareStore {
  readonly #client: KubeClient;
  readonly #gatewayName: string;
  readonly #place: Named;
  /** Of the ConfigMap as last read or written. Absent: there was none. */
  #resourceVersion: string | undefined;

  constructor(client: KubeClient, gateway: ObjectKey) {
    const { namespace, name } = placeOf(gateway);
    this.#client = client;
    this.#gatewayName = name;
    this.#place = { namespace, name: `${proxyName(name)}-shares` };
  }

  /** One left by an earlier Gateway of this name is taken over, since that one's pods may still be draining. */
  async read(): Promise<Book> {
    const object = await this.#client.get<LiveObject>(RESOURCES.ConfigMap, this.#place);
    const owner = object && controllerOf(object);
    const isOurs = !owner || (owner.kind === 'Gateway' && owner.name === this.#gatewayName);
    const book = object ? isOurs && parseBook(object.data?.[BOOK_ENTRY] ?? '') : {};
    if (!book) throw new Error(`the ConfigMap ${this.#place.name} does not hold this Gateway's shares; delete it`);
    this.#resourceVersion = object?.metadata.resourceVersion;
    return book;
  }

  /** Fails if anyone has written since. After any failure, read again: the write may have happened. */
  async write(book: Book, gatewayUid: string | undefined): Promise<void> {
    const resourceVersion = this.#resourceVersion;
    const ownerReferences = [ownerReference({ name: this.#gatewayName, uid: gatewayUid })];
    const object = {
      metadata: { ...this.#place, resourceVersion, ownerReferences },
      data: { [BOOK_ENTRY]: JSON.stringify(book) },
    };
    const written = await (resourceVersion
      ? this.#client.patch(RESOURCES.ConfigMap, this.#place, object)
      : this.#client.create(RESOURCES.ConfigMap, object));
    this.#resourceVersion = written.metadata.resourceVersion;
  }

  /** A pod that is only being deleted still drains. An evicted one stays in the API, but has ended. */
  async isGone({ name, uid }: Pod): Promise<boolean> {
    const place = { namespace: this.#place.namespace, name };
    const pod = await this.#client.get<KubeObject & { status?: { phase?: string } }>(RESOURCES.Pod, place);
    return pod?.metadata.uid !== uid || ['Succeeded', 'Failed'].includes(pod.status?.phase ?? '');
  }
}
