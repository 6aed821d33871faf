import { Refusal, verdict } from './conditions.ts';
import type { GatewayReport } from './gateway.ts';
import type { Model } from './model.ts';
import { GATEWAY_GROUP } from './resources.ts';
import type { DataPlaneState } from './translation.ts';

const NOT_STARTED: DataPlaneState = {
  addresses: [],
  pending: { reason: 'Pending', message: 'Waiting for the proxies to be created.' },
};

const LOCAL: DataPlaneState = { addresses: [] };

function whyNotProgrammed(report: GatewayReport, { addresses, pending }: DataPlaneState): Refusal | undefined {
  if (!report.accepted) return new Refusal('Invalid', 'The Gateway is not accepted; see its Accepted condition.');
  if (!report.listeners.some(({ section }) => section.served)) {
    return new Refusal('Invalid', 'No listener can serve; see status.listeners.');
  }
  if (pending) return new Refusal(pending.reason, pending.message);
  const missing = report.requestedAddresses.find((wanted) => !addresses.some(({ value }) => value === wanted));
  if (missing === undefined) return undefined;
  const message = `Address ${missing} cannot be requested through spec.addresses; remove it. Traffic is still served.`;
  return new Refusal('AddressNotUsable', message, ['spec', 'addresses']);
}

function whyListenerNotProgrammed(served: boolean, { pending }: DataPlaneState): Refusal | undefined {
  if (!served) return new Refusal('Invalid', "It does not serve; see its other conditions and the Gateway's.");
  // Proxies serve while their Service waits for an address.
  return pending && pending.reason !== 'AddressNotAssigned' ? new Refusal('Pending', pending.message) : undefined;
}

/** Apart from `translateGateway`, since this runs again for every route that comes or goes. */
export function reportGateway(model: Model, key: string, report: GatewayReport): void {
  const { metadata } = report;
  const state = model.dataPlanes.get(key) ?? (model.inCluster ? NOT_STARTED : LOCAL);
  const unprogrammed = whyNotProgrammed(report, state);
  const status = {
    ...(report.accepted && state.addresses.length > 0 && { addresses: state.addresses.slice(0, 16) }),
    conditions: [...report.conditions, verdict(metadata, 'Programmed', unprogrammed, 'The Gateway is serving.')],
    listeners: report.listeners.map(({ section, conditions }) => ({
      name: section.name,
      supportedKinds: section.kinds.map((kind) => ({ group: GATEWAY_GROUP, kind })),
      attachedRoutes: model.attachedRoutes.count(section.listener),
      conditions: [
        ...conditions,
        verdict(metadata, 'Programmed', whyListenerNotProgrammed(section.served, state), 'The listener is serving.'),
      ],
    })),
  };
  // `Invalid` only sums up causes that the report already has.
  model.report(
    'Gateway',
    key,
    status,
    unprogrammed?.reason === 'Invalid' ? report.causes : [...report.causes, unprogrammed],
  );
}
