import { expect } from 'chai';
import { describe, it } from 'mocha';
import { cluster, pods } from '../testing/snapshots.ts';
import { DOWN, HEALTHY, Ledger } from './ledger.ts';
import { SlotRegistry } from './slots.ts';

describe('SlotRegistry', () => {
  it('reuses a slot only once it is collected at zero, and then as healthy', () => {
    const ledger = new Ledger();
    const registry = new SlotRegistry(ledger);
    const add = (name) => {
      const { service, endpoints } = registry.assign({ [`ns/${name}:80`]: cluster(name, pods(name, 1)) })[
        `ns/${name}:80`
      ];
      return [service, ...endpoints];
    };
    const slots = add('a');
    for (const slot of slots) ledger.enter(slot);
    ledger.raise(slots[1], DOWN);

    registry.assign({ 'ns/a:80': null });
    registry.collect();
    expect(add('b')).not.to.include.oneOf(slots);

    for (const slot of slots) ledger.leave(slot);
    expect(add('c')).not.to.include.oneOf(slots);
    registry.collect();
    expect(add('d')).to.have.members(slots);
    expect(slots.map((slot) => ledger.health(slot))).to.eql([HEALTHY, HEALTHY]);
  });
});
