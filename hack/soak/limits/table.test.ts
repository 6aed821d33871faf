import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { describe, it } from 'mocha';
import * as manifests from '../../../cli/manifests/limits.ts';
import { MAX_PATTERN_SIZE } from '../../../crds/pattern.ts';
import { normalisePolicy } from '../../../crds/policy.ts';
import { MAX_FORWARDED_BODY_BYTES } from '../../../crds/validate-auth.ts';
import { MAX_SETTINGS_FILE_BYTES } from '../../../platform/text-file.ts';
import { MAX_ADMIN_CONNECTIONS } from '../../../proxy/admin/serve.ts';
import { FIRST_TICKET } from '../../../proxy/balancing/overload/cells.ts';
import { SHORT_WAIT_FRACTION } from '../../../proxy/balancing/overload/fair-queue.ts';
import { MAX_SHARE_WAITERS, SHARE_WAIT_MS } from '../../../proxy/balancing/share-queue.ts';
import { COUNTER_SLOTS, WIDE_INTS } from '../../../proxy/balancing/shared-counters.ts';
import * as weights from '../../../proxy/budget/memory-weights.ts';
import { ADMISSION_PERCENT, IDLE_PERCENT, POOL_PERCENT } from '../../../proxy/budget/resource-budget.ts';
import { DESCRIPTOR_PERCENT, MEMORY_PERCENT } from '../../../proxy/budget/resource-limits.ts';
import * as dns from '../../../proxy/dns/limits.ts';
import * as basicAuth from '../../../proxy/filters/basic-auth/limits.ts';
import * as auth from '../../../proxy/filters/external-auth/limits.ts';
import * as jwt from '../../../proxy/filters/jwt/limits.ts';
import { MAX_SEARCH_STEPS } from '../../../proxy/filters/path-pattern.ts';
import { KEYS_PER_SET, SET_BYTES } from '../../../proxy/filters/rate-limit/bucket-table.ts';
import * as rateLimits from '../../../proxy/filters/rate-limit/limits.ts';
import { MAX_CHECK_BODY_BYTES } from '../../../proxy/health/check-exchange.ts';
import * as http from '../../../proxy/http/limits.ts';
import * as http2 from '../../../proxy/http2/limits.ts';
import { CONNECT_BUDGET_MS, SNAPSHOT_WAIT_MS } from '../../../proxy/requests/dispatcher.ts';
import { MIRROR_TIMEOUT_MS } from '../../../proxy/requests/live-rule.ts';
import { MAX_MIRROR_BACKLOG_BYTES, MAX_MIRROR_BYTES, MAX_MIRRORS } from '../../../proxy/requests/mirror.ts';
import { MAX_UNHEALTHY_PICKS } from '../../../proxy/requests/pick.ts';
import { MAX_REPLAY_BYTES } from '../../../proxy/requests/request-body.ts';
import { MAX_VALUES } from '../../../proxy/routing/cookies.ts';
import * as streams from '../../../proxy/streams/limits.ts';
import { MAX_BACKLOG_BYTES } from '../../../proxy/telemetry/access-log.ts';
import * as recent from '../../../proxy/telemetry/recent/limits.ts';
import * as tracing from '../../../proxy/tracing/limits.ts';
import { MAX_HELLO_BYTES, MAX_HELLO_RECORDS } from '../../../proxy/transport/client-hello.ts';
import * as transport from '../../../proxy/transport/limits.ts';
import { V1_MAX_BYTES, V2_MAX_BYTES } from '../../../proxy/transport/proxy-header.ts';
import { NARROW_READ_BUFFER } from '../../../proxy/transport/read-buffer.ts';
import { CONNECT_TIMEOUT_MS, HANDSHAKE_TIMEOUT_MS } from '../../../proxy/upstream/connecting.ts';
import { MAX_IDLE_MS, RECENT_USE_MS } from '../../../proxy/upstream/connection-pool.ts';
import { MAX_KEYS, MAX_MEMBER_LENGTH } from '../../../snapshot/key-set.ts';

const UNITS = { kB: 2 ** 10, MB: 2 ** 20, ms: 1, s: 1000, min: 60_000, h: 3_600_000 };

const unlisted = new Set(
  [http, http2, transport, streams, dns, jwt, auth, basicAuth, tracing, rateLimits, manifests].flatMap((module) =>
    Object.keys(module).filter((key) => typeof module[key] === 'number'),
  ),
);
const listed = (module, ...names) => names.map((name) => (unlisted.delete(name), module[name]));

const tableOf = (name) => [KEYS_PER_SET, SET_BYTES].map((each) => each * listed(rateLimits, name)[0]);

const queueing = normalisePolicy({ targetRefs: [], circuitBreaker: { queue: { maxWait: '1s' } } }).features;

const ROWS = {
  "Size of a request's head, or of its trailers": listed(http, 'MAX_HEAD_BYTES'),
  'Number of request headers': listed(http, 'MAX_HEADER_COUNT'),
  'Length of a chunk-size line': listed(http, 'MAX_CHUNK_LINE_BYTES'),
  "Time to receive a request's head": listed(http, 'HEAD_TIMEOUT_MS'),
  'Idle time while receiving a request body': listed(http, 'BODY_TIMEOUT_MS'),
  'Time that a client reads none of its response': listed(http, 'STALLED_READER_TIMEOUT_MS'),
  'Request body buffered for retries': [MAX_REPLAY_BYTES],
  'Request body discarded after an early response': listed(http, 'MAX_DISCARDED_BYTES'),
  'Cookies with the same name in one request': [MAX_VALUES],
  'Idle time between requests (keep-alive)': listed(http, 'IDLE_TIMEOUT_MS'),
  'Idle time between requests, during shutdown': listed(transport, 'DRAIN_GRACE_MS'),
  'Buffered pipelined requests': listed(http, 'MAX_PIPELINED_BYTES'),
  'Idle time of a half-closed WebSocket or other upgraded connection': listed(http, 'HALF_CLOSED_TIMEOUT_MS'),
  'Time that a client may keep sending after the last response (lingering close)': listed(
    http,
    'LINGER_TIMEOUT_MS',
    'LINGER_QUIET_MS',
  ),
  'Size of a PROXY protocol header, and time to receive it': [
    V1_MAX_BYTES,
    V2_MAX_BYTES,
    ...listed(transport, 'PROXY_HEADER_TIMEOUT_MS'),
  ],
  'Size of a TLS ClientHello': [MAX_HELLO_BYTES, MAX_HELLO_RECORDS],
  'Time for the TLS ClientHello, and for the rest of the handshake': listed(transport, 'TLS_TIMEOUT_MS'),
  "Size of a response's head": listed(http, 'MAX_HEAD_BYTES', 'MAX_HEADER_COUNT'),
  'Time to connect to an endpoint': [CONNECT_TIMEOUT_MS],
  'Failover between endpoints, for one request': [CONNECT_BUDGET_MS, MAX_UNHEALTHY_PICKS],
  "Time for a backend's TLS handshake, or for its first HTTP/2 frame": [HANDSHAKE_TIMEOUT_MS],
  'Time that a backend neither reads nor answers an upload': listed(http, 'STALLED_READER_TIMEOUT_MS'),
  'Idle time of a backend connection': [MAX_IDLE_MS],
  'Idle time of a backend connection, for reuse by a request that cannot be retried': [RECENT_USE_MS],
  'Idle time before TCP keep-alive probes': listed(transport, 'TCP_KEEPALIVE_MS', 'CLIENT_KEEPALIVE_MS'),
  "Size of a health check's response body": [MAX_CHECK_BODY_BYTES],
  "Wait for a new session's pod to become known to this replica": [SNAPSHOT_WAIT_MS],
  'Wait for a [share](overload.md#one-limit-for-all-replicas) of a Gateway-wide limit': [
    SHARE_WAIT_MS,
    MAX_SHARE_WAITERS,
  ],
  'Requests in a queue, per Service and replica': [queueing.circuitBreaker.queue.maxLength],
  'Wait in a queue': [100 * SHORT_WAIT_FRACTION],
  'Workers that take exact turns in one queue': [WIDE_INTS - FIRST_TICKET],
  'Concurrent streams on one HTTP/2 connection': listed(http2, 'MAX_CONCURRENT_STREAMS', 'MAX_HELD_STREAMS'),
  'HTTP/2 flow-control window': listed(http2, 'STREAM_WINDOW_BYTES', 'CONNECTION_WINDOW_BYTES'),
  'Streams that a client resets at once, or makes the proxy reset or refuse': listed(
    http2,
    'RESET_BURST',
    'RESETS_PER_SECOND',
    'RAPID_RESET_MS',
  ),
  'Frames that carry no part of a message': listed(
    http2,
    'CONTROL_BURST',
    'CONTROLS_PER_SECOND',
    'CONTROLS_PER_MESSAGE_FRAME',
    'SENT_BYTES_PER_CONTROL',
  ),
  'Size of a header block as sent, with its `CONTINUATION` frames': listed(
    http2,
    'MAX_CLIENT_BLOCK_BYTES',
    'MAX_BACKEND_BLOCK_BYTES',
  ),
  'Heads and acknowledgements that a peer leaves unread': listed(http2, 'MAX_UNSENT_BYTES'),
  'Wait between the two `GOAWAY` frames of a shutdown': listed(http2, 'GOAWAY_WAIT_MS'),
  'Informational responses to one HTTP/2 request': listed(http2, 'MAX_INTERIM_HEADS'),
  'Streams and resets sent on one backend connection': listed(http2, 'MAX_STREAMS_TO_BACKEND', 'MAX_RESETS_TO_BACKEND'),
  'Connections waiting to be accepted, per worker and port': listed(transport, 'LISTEN_BACKLOG'),
  'Unsent data in the kernel, per connection': listed(transport, 'MAX_NOTSENT_BYTES'),
  'Receive buffer of a connection that waits for a slow reader': listed(
    transport,
    'SHORT_LINK_RECEIVE_BYTES',
    'SLOW_READER_PAUSE_MS',
    'SHORT_LINK_RTT_US',
  ),
  'Idle time of a TCP or TLS connection': listed(streams, 'TCP_IDLE_TIMEOUT_MS', 'TCP_HALF_CLOSED_TIMEOUT_MS'),
  'Idle time of a UDP flow': listed(streams, 'UDP_IDLE_TIMEOUT_MS', 'UDP_DRAIN_IDLE_MS'),
  'UDP flows on one port': listed(streams, 'MAX_UDP_FLOWS'),
  'UDP flows on all ports': listed(streams, 'MAX_TOTAL_UDP_FLOWS'),
  'Endpoints that refuse one UDP flow': listed(streams, 'MAX_UDP_REFUSALS'),
  'UDP datagrams queued for one socket': listed(streams, 'MAX_UDP_QUEUE_BYTES'),
  'Mirrored requests in flight, per worker': [MAX_MIRRORS, MAX_MIRROR_BYTES],
  'Lag and duration of one mirrored request': [MAX_MIRROR_BACKLOG_BYTES, MIRROR_TIMEOUT_MS],
  "Time that a name's addresses are kept": listed(dns, 'MIN_TTL_MS', 'MAX_TTL_MS'),
  'Time between queries that give no address': listed(dns, 'RETRY_MS', 'OTHER_FAMILY_RETRY_MS'),
  'DNS queries at once': listed(dns, 'MAX_QUERIES', 'SLOW_QUERY_MS'),
  "Time for a DNS server's answer": listed(dns, 'QUERY_TIMEOUT_MS'),
  'Wait for the first answers': listed(dns, 'FIRST_ANSWERS_MS'),
  'Characters and classes in a pattern, with counted repeats written out': [MAX_PATTERN_SIZE],
  "Length of a path, times the RE2 instructions of a filter's pattern": [MAX_SEARCH_STEPS],
  'Size of a fetched key set, and time to fetch it': listed(jwt, 'MAX_KEY_SET_BYTES', 'KEY_SET_TIMEOUT_MS'),
  'Time between two fetches of one key set, per worker': listed(jwt, 'KEY_SET_COOLDOWN_MS'),
  'Age of a fetched key set': listed(jwt, 'KEY_SET_REFRESH_MS', 'KEY_SET_MAX_AGE_MS'),
  'Keys in a key set, and characters in one member of a key': [MAX_KEYS, MAX_MEMBER_LENGTH],
  'Keys that one token is tried with': listed(jwt, 'MAX_KEYS_TRIED'),
  "Time that a token's `nbf` is ahead": listed(jwt, 'NOT_BEFORE_LEEWAY_MS'),
  'Verified tokens that a worker remembers': listed(jwt, 'MAX_TOKEN_CACHE_BYTES'),
  "Requests waiting for a token's verification, per worker and filter": listed(jwt, 'MAX_PENDING_BYTES'),
  "Time for an auth service's response": listed(auth, 'AUTH_TIMEOUT_MS'),
  "A filter's `forwardBody.maxSize`": [MAX_FORWARDED_BODY_BYTES],
  "Size of an auth service's response body": listed(auth, 'MAX_AUTH_BODY_BYTES'),
  'Length of a password': listed(basicAuth, 'MAX_PASSWORD_BYTES'),
  'Passwords waiting to be checked, per worker and filter': listed(basicAuth, 'MAX_PENDING_PASSWORDS'),
  'Time after a wrong password, per worker': listed(basicAuth, 'WRONG_PASSWORD_PAUSE_MS'),
  'Spans waiting for the collector': listed(tracing, 'MAX_WAITING_SPANS'),
  "Spans of one request's attempts": listed(tracing, 'MAX_ATTEMPT_SPANS'),
  'Wait for a silent collector, and time for retries': listed(tracing, 'EXPORT_TIMEOUT_MS'),
  'Wait for the collector at shutdown': listed(tracing, 'FLUSH_TIMEOUT_MS'),
  'Keys that one filter holds in a replica': tableOf('MAX_TABLE_SETS'),
  'Memory for the keys of all filters': [...listed(rateLimits, 'ALL_TABLES_BYTES'), ...tableOf('MIN_TABLE_SETS')],
  'Services plus endpoints in one proxy': [COUNTER_SLOTS],
  'Connections to the admin port, and to the metrics port': [MAX_ADMIN_CONNECTIONS],
  'Buffered access log lines': [MAX_BACKLOG_BYTES],
  'History of the live page': [recent.HISTORY_MS, recent.MAX_HISTORY_BYTES],
  'Failures that the live page lists': [
    recent.MAX_FAILURES,
    recent.MAX_FAILURES_OF_A_CAUSE,
    recent.MAX_FAILURES_OF_A_KIND,
  ],
  'Size of a config file or key file': [MAX_SETTINGS_FILE_BYTES],
  'Size of a manifest file': listed(manifests, 'MAX_FILE_BYTES'),
  'YAML tokens in one object': listed(manifests, 'MAX_OBJECT_TOKENS'),
  'Nesting depth of lists and maps': listed(manifests, 'MAX_DEPTH'),
  "Values that one file's YAML aliases expand to": listed(manifests, 'MAX_ALIASED_VALUES'),
  'Errors reported for one file': listed(manifests, 'MAX_FILE_ERRORS'),
  'Memory budget for all connections': [MEMORY_PERCENT],
  'Descriptor budget for all connections': [DESCRIPTOR_PERCENT],
  'Budget used by responses and streams in progress, such as WebSockets': [ADMISSION_PERCENT],
  'Memory in use before idle client connections are closed': [IDLE_PERCENT],
  'Memory for idle backend connections': [POOL_PERCENT],
};

function quantitiesIn(cell) {
  const found = cell.matchAll(/(\d+(?:,\d{3})*)(?: (kB|MB|ms|s|min|h)\b)?/g);
  return [...found].map(([, digits, unit]) => Number(digits.replaceAll(',', '')) * (UNITS[unit] ?? 1));
}

describe('docs/limits.md', () => {
  const page = readFileSync(new URL('../../../docs/limits.md', import.meta.url), 'utf8');
  const tables = page.match(/(^\|.*\n)+/gm).map((table) =>
    table
      .trim()
      .split('\n')
      .map((row) =>
        row
          .split('|')
          .slice(1, -1)
          .map((cell) => cell.trim()),
      ),
  );
  const rowsUnder = (heading) => tables.filter(([[first]]) => heading.test(first)).flatMap((table) => table.slice(2));
  const limits = rowsUnder(/^Limit$/);
  const capacities = rowsUnder(/a replica holds/);

  it('gives the values that the code has', () => {
    expect(limits.map(([name, value]) => [name, quantitiesIn(value)])).to.eql(Object.entries(ROWS));
  });

  it('leaves out no constant of a limits.ts', () => expect([...unlisted]).to.eql([]));

  it('gives the capacities that follow from the weights', () => {
    const { SOCKET_BYTES: socket, TLS_BYTES: tls, HTTP2_BYTES, REQUEST_BYTES } = weights;
    const request = REQUEST_BYTES + weights.weightOfHead({ target: '/', headers: ['cookie', 'x'.repeat(200)] });
    const room = (2 ** 30 * MEMORY_PERCENT * ADMISSION_PERCENT) / 100 ** 2;
    const plainAndTls = (bytes) => [bytes, bytes + tls];
    const idle = [socket, socket + HTTP2_BYTES].flatMap(plainAndTls).map((n) => (n * ADMISSION_PERCENT) / IDLE_PERCENT);
    const connections = [...idle, ...[2 * socket, socket + request].flatMap(plainAndTls)];
    const stated = capacities.flatMap(([, ...cells]) => cells.flatMap(quantitiesIn));
    // They are cut when the budget is full, not refused before.
    const buffers = NARROW_READ_BUFFER.length + transport.MAX_NOTSENT_BYTES + transport.SHORT_LINK_RECEIVE_BYTES;
    const downloads = [0, tls].map((more) => ((socket + more + request + buffers) * ADMISSION_PERCENT) / 100);
    const costs = [...connections, request, request, ...downloads];
    expect(stated).to.have.length(costs.length);
    costs.forEach((bytes, index) => expect(stated[index] / (room / bytes)).to.be.closeTo(1, 0.07));
  });
});
