import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { isIP } from 'node:net';
import { onTeardown } from '../../testing/teardown.ts';

const [A, CNAME, AAAA] = [1, 5, 28];
const RCODES = { SERVFAIL: 2, NXDOMAIN: 3 };

const shorts = (...values) => Buffer.from(values.flatMap((value) => [value >> 8, value & 255]));
const encodeName = (name) => Buffer.from([...name.split('.'), ''].flatMap((it) => [it.length, ...Buffer.from(it)]));

function encodeAddress(address) {
  if (isIP(address) === 4) return Buffer.from(address.split('.').map(Number));
  const hex = new URL(`http://[${address}]`).hostname.slice(1, -1);
  const [head, tail = []] = hex.split('::').map((part) => (part ? part.split(':') : []));
  return shorts(...[...head, ...Array(8 - head.length - tail.length).fill('0'), ...tail].map((it) => parseInt(it, 16)));
}

function recordsOf(zone, name, type) {
  const { addresses = [], alias, ttl = 0 } = zone[name];
  const record = (kind, data) => Buffer.concat([encodeName(name), shorts(kind, 1, ttl >> 16, ttl, data.length), data]);
  if (alias) return [record(CNAME, encodeName(alias)), ...recordsOf(zone, alias, type)];
  return addresses.filter((it) => isIP(it) === (type === A ? 4 : 6)).map((it) => record(type, encodeAddress(it)));
}

/**
 * A DNS server on loopback (RFC 1035). Each entry of `zone` has `addresses` or an `alias`, and a `ttl`; or an `rcode`.
 * Queries of the types that it `holds` wait for `release`.
 */
export async function startDns(zone) {
  const socket = createSocket('udp4');
  const held = [];
  const dns = { zone, queries: [], release: () => held.splice(0).forEach((answer) => answer()) };
  socket.on('message', (query, { port, address }) => {
    const labels = [];
    let at = 12;
    for (; query[at] > 0; at += query[at] + 1) labels.push(query.toString('latin1', at + 1, at + 1 + query[at]));
    const [name, type] = [labels.join('.').toLowerCase(), query.readUInt16BE(at + 1)];
    const answer = () => {
      const rcode = RCODES[zone[name] ? zone[name].rcode : 'NXDOMAIN'] ?? 0;
      const records = rcode ? [] : recordsOf(zone, name, type);
      const head = shorts(query.readUInt16BE(0), 0x8180 | rcode, 1, records.length, 0, 0);
      socket.send(Buffer.concat([head, query.subarray(12, at + 5), ...records]), port, address);
    };
    const typeName = type === AAAA ? 'AAAA' : 'A';
    dns.queries.push(`${typeName} ${name}`);
    if (zone[name]?.holds?.includes(typeName)) held.push(answer);
    else answer();
  });
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  onTeardown(() => socket.close());
  return Object.assign(dns, { sources: { servers: [`127.0.0.1:${socket.address().port}`] } });
}
