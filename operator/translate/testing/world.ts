import { COLLECTIONS, SnapshotState } from '../../../snapshot/delta.ts';
import { keyOf } from '../translation.ts';
import { Translator } from '../translator.ts';
import { gatewayClass } from './objects.ts';

export const upsert = (value) => ({ kind: value.kind, key: keyOf(value), value });
export const removal = (value) => ({ kind: value.kind, key: keyOf(value) });

/** A translator, and what its outputs add up to. */
export class World {
  plans = new Map();
  statuses = new Map();
  errors = new Map();
  notes = new Map();
  wanted = new Set();
  states = new Map();

  constructor({ inCluster = false, reservesPorts = inCluster, externalNames = [] } = {}) {
    this.translator = new Translator({ inCluster, reservesPorts, externalNames });
  }

  apply(inputs) {
    const translation = this.translator.apply(inputs);
    const update = (map, key, value) => (value ? map.set(key, value) : map.delete(key));
    for (const [key, plan] of translation.plans) update(this.plans, key, plan);
    for (const { kind, key, status, errors, notes } of translation.statuses) {
      update(this.statuses, `${kind} ${key}`, status);
      update(this.errors, `${kind} ${key}`, errors);
      update(this.notes, `${kind} ${key}`, notes);
    }
    for (const { kind, key, wanted } of translation.wanted) this.wanted[wanted ? 'add' : 'delete'](`${kind} ${key}`);
    for (const [key, delta] of translation.deltas) {
      const state = this.config(key);
      state.apply({ version: '', full: false, delta });
      update(this.states, key, COLLECTIONS.some((name) => state[name].size > 0) && state);
    }
    return translation;
  }

  put(...objects) {
    return this.apply(objects.map(upsert));
  }

  remove(...objects) {
    return this.apply(objects.map(removal));
  }

  config(gateway = 'shop/public') {
    return this.states.get(gateway) ?? new SnapshotState();
  }

  status(kind, key) {
    return this.statuses.get(`${kind} ${key.includes('/') || kind === 'GatewayClass' ? key : `shop/${key}`}`);
  }

  cluster(name = 'shop/orders:8080') {
    return this.config().backendClusters.get(name);
  }
}

export function worldOf(...objects) {
  const world = new World();
  world.put(gatewayClass(), ...objects);
  return world;
}

/** Conditions by type, each as `status/reason`. */
export function summary({ conditions }) {
  return Object.fromEntries(conditions.map(({ type, status, reason }) => [type, `${status}/${reason}`]));
}

export function messageOf({ conditions }, type) {
  return conditions.find((condition) => condition.type === type).message;
}
