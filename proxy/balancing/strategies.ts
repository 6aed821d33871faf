import type { Cluster } from './cluster.ts';
import type { Endpoint } from './endpoint.ts';
import { isEligible, members, type Selector } from './selection.ts';

export function roundRobin(cluster: Cluster): Selector {
  return (search) => {
    const endpoints = members(cluster, search.tier);
    for (let step = 0; step < endpoints.length; step++) {
      const index = (cluster.turn + step) % endpoints.length;
      if (!isEligible(endpoints[index]!, search)) continue;
      cluster.turn = index + 1;
      return endpoints[index]!.enter();
    }
    return undefined;
  };
}

function anyOf(endpoints: readonly Endpoint[]): Endpoint | undefined {
  return endpoints[Math.floor(Math.random() * endpoints.length)];
}

export function random(cluster: Cluster): Selector {
  return (search) => {
    const endpoints = members(cluster, search.tier);
    const drawn = anyOf(endpoints);
    if (drawn === undefined || isEligible(drawn, search)) return drawn?.enter();
    return anyOf(endpoints.filter((endpoint) => endpoint !== drawn && isEligible(endpoint, search)))?.enter();
  };
}

export function leastRequest(cluster: Cluster): Selector {
  const { ledger } = cluster.service;
  return (search) => {
    const endpoints = members(cluster, search.tier);
    // Another worker may take the same endpoint between our look and our claim. Then we look again.
    for (;;) {
      let best = -1;
      let least = Infinity;
      let claim = 0;
      for (let step = 0; step < endpoints.length && least > 0; step++) {
        const index = (cluster.turn + step) % endpoints.length;
        const endpoint = endpoints[index]!;
        const inFlight = ledger.inFlight(endpoint.slot);
        const load = search.tier.ramped ? inFlight / endpoint.warmth(search.now) : inFlight;
        if (load >= least || !isEligible(endpoint, search)) continue;
        best = index;
        least = load;
        claim = inFlight;
      }
      if (best < 0) return undefined;
      if (ledger.enterAt(endpoints[best]!.slot, claim)) {
        cluster.turn = best + 1;
        return endpoints[best];
      }
    }
  };
}
