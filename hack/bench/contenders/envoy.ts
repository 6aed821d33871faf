import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Endpoints } from '../../orders-site.ts';
import { certificate } from '../certificate.ts';
import { usesH2c, usesTls, type Contender, type Site } from '../contender.ts';

function typed(type: string, fields: object): object {
  return { '@type': `type.googleapis.com/envoy.extensions.${type}`, ...fields };
}

export function extension(name: string, type: string, fields: object): object {
  return { name, typed_config: typed(type, fields) };
}

export function socketAddress(address: string, port: number): object {
  return { socket_address: { address, port_value: port } };
}

function httpProxy({ guard }: Site): object {
  const route = { cluster: 'orders', timeout: '0s', hash_policy: [{ header: { header_name: 'x-tenant-id' } }] };
  const host = {
    name: 'shop',
    domains: ['*'],
    routes: [{ match: { prefix: '/' }, route }],
    request_headers_to_add: [{ header: { key: 'x-forwarded-host', value: '%REQ(:authority)%' } }],
  };
  const cookie = extension(
    'envoy.http.stateful_session.cookie',
    'http.stateful_session.cookie.v3.CookieBasedSessionState',
    {
      cookie: { name: 'orders-session', path: '/', ttl: '1800s' },
    },
  );
  return extension('http', 'filters.network.http_connection_manager.v3.HttpConnectionManager', {
    stat_prefix: 'shop',
    use_remote_address: true,
    generate_request_id: false,
    route_config: { virtual_hosts: [host] },
    http_filters: [
      ...(guard ? [guard.envoyFilter] : []),
      extension('session', 'filters.http.stateful_session.v3.StatefulSession', { session_state: cookie }),
      extension('router', 'filters.http.router.v3.Router', { suppress_envoy_headers: true }),
    ],
  });
}

function tls(): object {
  const { cert, key } = certificate();
  const pair = { certificate_chain: { inline_string: cert }, private_key: { inline_string: key } };
  return extension('tls', 'transport_sockets.tls.v3.DownstreamTlsContext', {
    common_tls_context: { tls_certificates: [pair], alpn_protocols: ['h2', 'http/1.1'] },
  });
}

function listener(site: Site): object {
  const { port, protocol } = site;
  const filter =
    protocol === 'TCP'
      ? extension('tcp', 'filters.network.tcp_proxy.v3.TcpProxy', { stat_prefix: 'shop', cluster: 'orders' })
      : httpProxy(site);
  const chain = { filters: [filter], transport_socket: usesTls(protocol) ? tls() : undefined };
  return { address: socketAddress('127.0.0.1', port), filter_chains: [chain] };
}

export function staticCluster(name: string, { addresses, port }: Endpoints, isHttp2: boolean): object {
  const pods = addresses.map((address) => ({ endpoint: { address: socketAddress(address, port) } }));
  const http2 = typed('upstreams.http.v3.HttpProtocolOptions', {
    explicit_http_config: { http2_protocol_options: {} },
  });
  return {
    name,
    load_assignment: { cluster_name: name, endpoints: [{ lb_endpoints: pods }] },
    typed_extension_protocol_options: isHttp2
      ? { 'envoy.extensions.upstreams.http.v3.HttpProtocolOptions': http2 }
      : undefined,
  };
}

function cluster({ endpoints, protocol }: Site): object {
  return {
    ...staticCluster('orders', endpoints, usesH2c(protocol)),
    lb_policy: 'RING_HASH',
    circuit_breakers: { thresholds: [protocol === 'TCP' ? { max_connections: 200 } : { max_requests: 200 }] },
  };
}

export function envoyCommand(file: string): string[] {
  return ['envoy', '--config-path', file, '--concurrency', '1', '--disable-hot-restart', '--log-level', 'error'];
}

export const envoy: Contender = {
  name: 'Envoy',
  tools: ['envoy'],
  configure(site) {
    const file = join(site.folder, 'envoy.json');
    writeFileSync(
      file,
      JSON.stringify({
        static_resources: {
          listeners: [listener(site)],
          clusters: [cluster(site), ...(site.guard?.envoyClusters ?? [])],
        },
      }),
    );
    return envoyCommand(file);
  },
};
