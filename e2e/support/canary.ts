import { expect } from 'chai';
import { parseAllDocuments } from 'yaml';
import { PAGES } from '../../hack/manual/testing/pages.ts';
import { tellEcho } from './echo.ts';
import { eventually } from './eventually.ts';
import { deleteNamespace, get, kubectl, selected, type Pod } from './kubectl.ts';
import { underLoad, type Progress } from './load.ts';
import { snapshotOf } from './shop.ts';

/** The objects of the block in docs/canary.md that has this kind. */
export function guideManifests(kind: string): any[] {
  const { blocks } = PAGES.find(({ path }) => path === 'docs/canary.md')!;
  const { text } = blocks.find((block) => block.text.includes(`kind: ${kind}\n`))!;
  return parseAllDocuments(text).map((document) => document.toJS());
}

/** Waits until this many pods have the labels, and all are ready. */
export function readyPods(namespace: string, labels: Record<string, string>, count: number): Promise<Pod[]> {
  return eventually(async () => {
    const pods = await selected('pods', labels, namespace);
    expect(pods.map(({ status }) => status.containerStatuses?.[0].ready)).to.deep.equal(Array(count).fill(true));
    return pods.map(({ metadata, status }) => ({ name: metadata.name, ip: status.podIP }));
  });
}

/** Waits until each proxy knows that these pods are terminating, and still serve. */
export async function seenDraining(namespace: string, proxies: Pod[], pods: Pod[]) {
  const isDraining = async (proxy: Pod) => {
    const endpoints = (await snapshotOf(namespace, proxy)).backendClusters.flatMap((one: any) => one.endpoints);
    expect(endpoints.filter(({ draining }: any) => draining).map(({ name }: any) => name)).to.include.members(
      pods.map(({ name }) => `${namespace}/${name}`),
    );
  };
  await Promise.all(proxies.map((proxy) => eventually(() => isDraining(proxy))));
}

/** Deletes the namespace without waiting for the pods of these workloads, such as `deployment/orders`, to drain. */
export async function removeBackends(namespace: string, ...workloads: string[]) {
  const { items } = await get('-n', namespace, 'pods', '--selector=app in (orders, orders-primary)');
  await kubectl('delete', '-n', namespace, '--ignore-not-found', ...workloads);
  const running = items.filter(({ status }: any) => status.phase === 'Running');
  await Promise.allSettled(
    running.map(({ metadata, status }: any) => tellEcho({ name: metadata.name, ip: status.podIP }, 'leave')),
  );
  await deleteNamespace(namespace);
}

/** Clients that arrive in groups, keep their cookies, and send GETs or POSTs until `stop`. */
export class Visitors {
  readonly #url: string;
  readonly #groups: Progress[] = [];
  readonly #loads: Promise<unknown>[] = [];
  readonly #stopped = Promise.withResolvers<void>();
  /** The journey that each client is allowed to have made. */
  #expected: string[][] = [];

  constructor(url: string) {
    this.#url = url;
  }

  /** Returns the pods that the new clients are on. */
  async arrive(clients: number) {
    const request = (client: number) => (client % 2 ? { method: 'POST', body: 'order' } : {});
    const { report } = await new Promise<Progress>((resolve, reject) => {
      const load = underLoad({ url: this.#url, clients, perSecond: clients * 3, request }, (progress) => {
        this.#groups.push(progress);
        resolve(progress);
        return this.#stopped.promise;
      });
      this.#loads.push(load.catch(reject));
    });
    expect(report.failures).to.deep.equal([]);
    const pods = report.journeys.map(([first]) => first!);
    this.#expected.push(...pods.map((pod) => [pod]));
    return pods;
  }

  /** No request has failed, and no client has moved but by `stopPods`. */
  async expectUndisturbed() {
    await Promise.all(this.#groups.map((group) => group.everyClientSends()));
    expect(this.#groups.flatMap(({ report }) => report.failures)).to.deep.equal([]);
    expect(this.#journeys).to.deep.equal(this.#expected);
  }

  /** Ends draining pods. Their clients must stay until then, and move once, to one of `successors`. */
  async stopPods(pods: Pod[], successors: Pod[]) {
    await this.expectUndisturbed();
    const isOn = (list: Pod[], journey: string[]) => list.some(({ name }) => name === journey.at(-1));
    expect(this.#expected.filter((journey) => isOn(pods, journey))).not.to.deep.equal([]);
    await Promise.all(pods.map((pod) => tellEcho(pod, 'leave')));
    await eventually(() => expect(this.#journeys.filter((journey) => isOn(pods, journey))).to.deep.equal([]));
    for (const [client, journey] of this.#journeys.entries()) {
      const expected = this.#expected[client]!;
      if (isOn(pods, expected) && isOn(successors, journey)) expected.push(journey.at(-1)!);
    }
    await this.expectUndisturbed();
  }

  async stop() {
    this.#stopped.resolve();
    await Promise.all(this.#loads);
  }

  get #journeys() {
    return this.#groups.flatMap(({ report }) => report.journeys);
  }
}
