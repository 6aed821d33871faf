const namespace = 'shop';

/** Its host is `NAME.test`. A path that starts with `=` is exact, and a backend is `SERVICE` or `SERVICE:PORT_NAME`. */
export function ingress(name, paths, settings = {}, { host = `${name}.test`, metadata = {}, ...spec }: any = {}) {
  const annotations = Object.fromEntries(
    Object.entries(settings).map(([key, value]) => [
      key.includes('/') ? key : `nginx.ingress.kubernetes.io/${key}`,
      value,
    ]),
  );
  const list = Object.entries<string>(paths).map(([path, backend]) => {
    const [serviceName, port] = backend.split(':');
    return {
      path: path.replace(/^=/, ''),
      pathType: path.startsWith('=') ? 'Exact' : 'ImplementationSpecific',
      backend: { service: { name: serviceName, port: port ? { name: port } : { number: 80 } } },
    };
  });
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    metadata: { name, namespace, annotations, ...metadata },
    spec: { rules: [{ host, ...(list.length > 0 && { http: { paths: list } }) }], ...spec },
  };
}

/** With a pod on each of these ports of the loopback address. */
export function service(name, pods = [3000]) {
  return [
    { apiVersion: 'v1', kind: 'Service', metadata: { name, namespace }, spec: { ports: [{ name: 'web', port: 80 }] } },
    ...pods.map((port) => ({
      apiVersion: 'discovery.k8s.io/v1',
      kind: 'EndpointSlice',
      metadata: { name: `${name}-${port}`, namespace, labels: { 'kubernetes.io/service-name': name } },
      addressType: 'IPv4',
      ports: [{ name: 'web', port }],
      endpoints: [{ addresses: ['127.0.0.1'] }],
    })),
  ];
}

export function secret(name, stringData, inNamespace = namespace) {
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name, namespace: inNamespace }, stringData };
}
