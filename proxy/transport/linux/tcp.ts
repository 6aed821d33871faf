// TCP sockets, by descriptor. None blocks, raises SIGPIPE or is inherited by a child. A negative result is an error number.
import { constants } from 'node:os';
import {
  CLIENT_KEEPALIVE_MS,
  LISTEN_BACKLOG,
  MAX_NOTSENT_BYTES,
  SHORT_LINK_RECEIVE_BYTES,
  SHORT_LINK_RTT_US,
  TCP_KEEPALIVE_MS,
} from '../limits.ts';
import { BATCH_BUFFER, READ_BUFFER } from '../read-buffer.ts';
import { SEND_BUFFER } from '../send-buffer.ts';
import * as libc from './libc.ts';
import { encodeAddress, familyOf, hostOf, IPV6_SIZE } from './socket-address.ts';

export { systemError } from './libc.ts';

export const WOULD_BLOCK = -constants.errno.EAGAIN;

const { IPPROTO_TCP, SOL_SOCKET } = libc;
const FLAGS = libc.SOCK_NONBLOCK | libc.SOCK_CLOEXEC;
/** Node's values. */
const KEEPALIVE_INTERVAL_SECONDS = 1;
const KEEPALIVE_PROBES = 10;
/** Of `struct tcp_info` and of `SO_MEMINFO`'s array, in words of 32 bits. */
const TCPI_BYTES_ACKED = 30;
const TCPI_MIN_RTT = 37;
const SK_MEMINFO_RMEM_ALLOC = 0;
const SK_MEMINFO_WMEM_QUEUED = 5;
/** `struct linger`: on, for no time. */
const NO_LINGER = Buffer.from(Int32Array.of(1, 0).buffer);

// These are outside V8's heap, so they never move.
const option = new Uint32Array(new ArrayBuffer(4 * (TCPI_MIN_RTT + 1)));
const length = new Uint32Array(new ArrayBuffer(4));
const READ_ADDRESS = libc.addressOf(READ_BUFFER);
const BATCH_ADDRESS = libc.addressOf(BATCH_BUFFER);
const SEND_ADDRESS = libc.addressOf(SEND_BUFFER);
const peer = Buffer.alloc(IPV6_SIZE);

function setOption(fd: number, level: number, name: number, value: number): number {
  option[0] = value;
  return libc.setsockopt(fd, level, name, option, 4);
}

/** Valid until the next call. What the kernel does not report is 0. */
function getOption(fd: number, level: number, name: number): Uint32Array {
  length[0] = option.fill(0).byteLength;
  libc.getsockopt(fd, level, name, option, length);
  return option;
}

/** An accepted socket inherits these options from its listener. It works without any that the kernel lacks. */
function open(address: Buffer, keepAliveMs: number, syscall: string, place: string): number {
  const fd = libc.orThrow(libc.socket(familyOf(address), libc.SOCK_STREAM | FLAGS, 0), syscall, place);
  setOption(fd, IPPROTO_TCP, libc.TCP_NODELAY, 1);
  setOption(fd, IPPROTO_TCP, libc.TCP_NOTSENT_LOWAT, MAX_NOTSENT_BYTES);
  setOption(fd, IPPROTO_TCP, libc.TCP_KEEPIDLE, keepAliveMs / 1000);
  setOption(fd, IPPROTO_TCP, libc.TCP_KEEPINTVL, KEEPALIVE_INTERVAL_SECONDS);
  setOption(fd, IPPROTO_TCP, libc.TCP_KEEPCNT, KEEPALIVE_PROBES);
  setOption(fd, SOL_SOCKET, libc.SO_KEEPALIVE, 1);
  return fd;
}

/** Throws if it fails. `::` takes IPv4 too. */
export function listen(host: string, port: number, reusePort: boolean): number {
  const [address, place] = [encodeAddress(host, port), `${host}:${port}`];
  const fd = open(address, CLIENT_KEEPALIVE_MS, 'listen', place);
  try {
    setOption(fd, SOL_SOCKET, libc.SO_REUSEADDR, 1);
    if (reusePort) libc.orThrow(setOption(fd, SOL_SOCKET, libc.SO_REUSEPORT, 1), 'listen', place);
    if (familyOf(address) === libc.AF_INET6) setOption(fd, libc.IPPROTO_IPV6, libc.IPV6_V6ONLY, 0);
    libc.orThrow(libc.bind(fd, address, address.length), 'listen', place);
    libc.orThrow(libc.listen(fd, LISTEN_BACKLOG), 'listen', place);
    return fd;
  } catch (error) {
    libc.close(fd);
    throw error;
  }
}

export function accept(listener: number): number {
  length[0] = peer.length;
  return libc.orErrno(libc.accept4(listener, peer, length, FLAGS));
}

/** The peer's address in the last `accept`. */
export function acceptedHost(): string {
  return hostOf(peer);
}

/** For node:net to connect. Throws if it fails. */
export function openFor(host: string, port: number): number {
  return open(encodeAddress(host, port), TCP_KEEPALIVE_MS, 'connect', `${host}:${port}`);
}

/** Throws if it fails at once. Otherwise the socket becomes writable, and `takeError` has the outcome. */
export function connect(host: string, port: number): number {
  const [address, place] = [encodeAddress(host, port), `${host}:${port}`];
  const fd = open(address, TCP_KEEPALIVE_MS, 'connect', place);
  const result = libc.orErrno(libc.connect(fd, address, address.length));
  if (result === 0 || result === -constants.errno.EINPROGRESS) return fd;
  libc.close(fd);
  throw libc.systemError(result, 'connect', place);
}

/** Reads into `READ_BUFFER`. */
export function receive(fd: number, maxBytes: number): number {
  return libc.orErrno(libc.recv(fd, READ_ADDRESS, Math.min(maxBytes, READ_BUFFER.length), 0));
}

/** Reads into `BATCH_BUFFER`, from an offset within it. */
export function receiveAhead(fd: number, offset: number, maxBytes: number): number {
  const room = Math.min(maxBytes, BATCH_BUFFER.length - offset);
  return libc.orErrno(libc.recv(fd, BATCH_ADDRESS + offset, room, 0));
}

/** `start` is 0, except in `SEND_BUFFER`. With `more`, a short segment waits for the next call or for FIN. */
export function send(fd: number, buffer: Buffer, start: number, end: number, more: boolean): number {
  const flags = libc.MSG_NOSIGNAL | (more ? libc.MSG_MORE : 0);
  return libc.orErrno(
    buffer === SEND_BUFFER
      ? libc.sendFromAddress(fd, SEND_ADDRESS + start, end - start, flags)
      : libc.send(fd, buffer, end, flags),
  );
}

/** It fails only on a connection that was reset, which epoll reports. */
export function sendFin(fd: number): void {
  libc.shutdown(fd, libc.SHUT_WR);
}

export function resetOnClose(fd: number): void {
  libc.setsockopt(fd, SOL_SOCKET, libc.SO_LINGER, NO_LINGER, NO_LINGER.length);
}

/** 0 if there is none. */
export function takeError(fd: number): number {
  return -getOption(fd, SOL_SOCKET, libc.SO_ERROR)[0]!;
}

/** How many bytes the peer has acknowledged, modulo 2³². */
export function acknowledgedBytes(fd: number): number {
  return getOption(fd, IPPROTO_TCP, libc.TCP_INFO)[TCPI_BYTES_ACKED]!;
}

/** The memory of the socket's two queues. */
export function queuedBytes(fd: number): number {
  const memory = getOption(fd, SOL_SOCKET, libc.SO_MEMINFO);
  return memory[SK_MEMINFO_RMEM_ALLOC]! + memory[SK_MEMINFO_WMEM_QUEUED]!;
}

/**
 * Linux grows a receive buffer to megabytes while it is read fast, and never shrinks it. This fixes its size for good,
 * so it spares a long link, which would stay slow.
 */
export function limitReceiveBuffer(fd: number): void {
  const rttUs = getOption(fd, IPPROTO_TCP, libc.TCP_INFO)[TCPI_MIN_RTT]!;
  // The kernel doubles the value.
  if (rttUs > 0 && rttUs <= SHORT_LINK_RTT_US) setOption(fd, SOL_SOCKET, libc.SO_RCVBUF, SHORT_LINK_RECEIVE_BYTES / 2);
}
