import { COLLECTIONS, type Collections, type Delta } from '../../snapshot/delta.ts';
import type { Fault, Table } from './graph.ts';
import { Model, splitKey } from './model.ts';
import { relevantFields } from './resources.ts';
import { createStages, type AnyStage } from './stages.ts';
import type { Input, Kind, ObjectKey, OnDemandKind, Translation } from './translation.ts';

/** Returns what changed in a table since the last call, in key order. */
type ChangeFeed<V> = () => [key: string, value: V | undefined][];

function changesOf<V>(table: Table<V>): ChangeFeed<V> {
  const changed = table.follow();
  return () => {
    const keys = [...changed].toSorted();
    changed.clear();
    return keys.map((key) => [key, table.peek(key)]);
  };
}

function deltasOf({ entries }: Model): () => Map<ObjectKey, Delta> {
  const feeds = COLLECTIONS.map((name) => [name, changesOf(entries[name] as Table<unknown>)] as const);
  return () => {
    const deltas = new Map<ObjectKey, Partial<Record<keyof Collections, Record<string, unknown>>>>();
    for (const [collection, feed] of feeds) {
      for (const [key, entry] of feed()) {
        const [gateway, name] = splitKey(key);
        const delta = deltas.get(gateway) ?? {};
        (delta[collection] ??= {})[name] = entry ?? null;
        deltas.set(gateway, delta);
      }
    }
    return deltas as Map<ObjectKey, Delta>;
  };
}

function outputOf(model: Model): () => Omit<Translation, 'faults'> {
  const plans = changesOf(model.plans);
  const deltas = deltasOf(model);
  const statuses = changesOf(model.statuses);
  const wanted = changesOf(model.wanted);
  return () => ({
    plans: new Map(plans()),
    deltas: deltas(),
    statuses: statuses().map(([id, value]) => {
      const [kind, key] = splitKey(id);
      return { kind: kind as Kind, key, ...value };
    }),
    wanted: wanted().map(([id, value]) => {
      const [kind, key] = splitKey(id);
      return { kind: kind as OnDemandKind, key, wanted: value === true };
    }),
  });
}

export type TranslatorOptions = Pick<Model, 'inCluster'> & Partial<Pick<Model, 'reservesPorts' | 'externalNames'>>;

/**
 * Turns Kubernetes objects into proxy config and statuses, with no I/O. The time is an input like any other.
 * It keeps the objects that it is given and the results that it returns, so neither may be modified.
 */
export class Translator {
  readonly #model: Model;
  readonly #stages: readonly AnyStage[];
  readonly #takeOutput: () => Omit<Translation, 'faults'>;
  #derivations = 0;

  constructor({ inCluster, reservesPorts = inCluster, externalNames = [] }: TranslatorOptions) {
    this.#model = new Model(inCluster, reservesPorts, externalNames);
    this.#stages = createStages(this.#model);
    this.#takeOutput = outputOf(this.#model);
  }

  /** The jobs run so far and the entries stored now. Tests use these counts instead of time and memory. */
  get cost(): { readonly derivations: number; readonly entries: number } {
    const entries = this.#stages.reduce((sum, stage) => sum + stage.footprint, this.#model.footprint);
    return { derivations: this.#derivations, entries };
  }

  /** Whether a `Clock` input with this time could change a status. */
  isOutdatedAt(now: number): boolean {
    return this.#model.clock.changesAnswersAt(now);
  }

  apply(inputs: readonly Input[]): Translation {
    for (const input of inputs) {
      if (input.kind === 'DataPlane') this.#model.dataPlanes.set(input.key, input.value);
      else if (input.kind === 'Accepted') this.#model.lastAccepted.set(input.key, input.value);
      else if (input.kind === 'Clock') this.#model.clock.set(input.value);
      else if (input.kind === 'Schema') this.#model.schemas.set(input.key, input.value);
      else
        (this.#model.objects[input.kind] as Table<unknown>).set(input.key, input.value && relevantFields(input.value));
    }
    const faults: Fault[] = [];
    for (const stage of this.#stages) this.#derivations += stage.update(faults);
    return { ...this.#takeOutput(), faults };
  }
}
