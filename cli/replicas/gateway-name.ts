import { InvalidArgumentError } from 'commander';

export interface GatewayName {
  readonly namespace: string;
  readonly name: string;
}

/** The value of `--gateway`. */
export function gatewayName(text: string): GatewayName {
  const [, namespace, name] = /^([a-z\d-]+)\/([a-z\d.-]+)$/.exec(text) ?? [];
  if (namespace && name) return { namespace, name };
  throw new InvalidArgumentError('Give it as NAMESPACE/NAME, such as shop/public-gateway.');
}

/** Call it before importing the Kubernetes client, which does not load on Node 20. */
export function requireNode24(alternative: string): void {
  if (Number.parseInt(process.versions.node) >= 24) return;
  throw new Error(`--gateway needs Node 24; on this one, run kubectl port-forward to port 19080 and ${alternative}`);
}
