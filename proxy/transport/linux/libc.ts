// The C library's functions and constants. They are the same for glibc and musl, and for x86-64 and arm64.
import { getSystemErrorMap } from 'node:util';
import koffi from 'koffi';

export const AF_INET = 2;
export const AF_INET6 = 10;
export const SOCK_STREAM = 1;
export const SOCK_NONBLOCK = 0x800;
export const SOCK_CLOEXEC = 0x80000;
export const MSG_NOSIGNAL = 0x4000;
export const MSG_MORE = 0x8000;
export const SHUT_WR = 1;

export const SOL_SOCKET = 1;
export const SO_REUSEADDR = 2;
export const SO_ERROR = 4;
export const SO_RCVBUF = 8;
export const SO_KEEPALIVE = 9;
export const SO_LINGER = 13;
export const SO_REUSEPORT = 15;
export const SO_MEMINFO = 55;
export const IPPROTO_TCP = 6;
export const TCP_NODELAY = 1;
export const TCP_KEEPIDLE = 4;
export const TCP_KEEPINTVL = 5;
export const TCP_KEEPCNT = 6;
export const TCP_INFO = 11;
export const TCP_NOTSENT_LOWAT = 25;
export const IPPROTO_IPV6 = 41;
export const IPV6_V6ONLY = 26;

export const EPOLL_CLOEXEC = 0x80000;
export const EPOLL_CTL_ADD = 1;
export const EPOLL_CTL_DEL = 2;
export const EPOLLIN = 0x1;
export const EPOLLPRI = 0x2;
export const EPOLLOUT = 0x4;
export const EPOLLERR = 0x8;
export const EPOLLHUP = 0x10;
export const EPOLLRDHUP = 0x2000;
export const EPOLLET = 0x80000000;

/** The process itself, and so whichever C library Node was linked with. */
const library = koffi.load(null);
const declare = (prototype: string): ((...args: (number | string | ArrayBufferView | null)[]) => number) =>
  library.func(prototype);

export const socket = declare('int socket(int, int, int)');
export const bind = declare('int bind(int, void *, uint32_t)');
export const listen = declare('int listen(int, int)');
export const accept4 = declare('int accept4(int, void *, void *, int)');
export const connect = declare('int connect(int, void *, uint32_t)');
// Linux moves less than 2 GB in one call, so the result fits an `int`. A lasting buffer is quicker to pass by address.
export const recv = declare('int recv(int, uintptr_t, size_t, int)');
export const send = declare('int send(int, void *, size_t, int)');
export const sendFromAddress = declare('int send(int, uintptr_t, size_t, int)');
export const shutdown = declare('int shutdown(int, int)');
export const close = declare('int close(int)');
export const getsockopt = declare('int getsockopt(int, int, int, void *, void *)');
export const setsockopt = declare('int setsockopt(int, int, int, void *, uint32_t)');
export const epollCreate = declare('int epoll_create1(int)');
export const epollCtl = declare('int epoll_ctl(int, int, int, void *)');
export const epollWait = declare('int epoll_wait(int, void *, int, int)');
export const inetPton = declare('int inet_pton(int, const char *, void *)');
export const ifNameToIndex = declare('uint32_t if_nametoindex(const char *)');
export const inetNtop = library.func('const char *inet_ntop(int, void *, void *, uint32_t)') as (
  ...args: [family: number, address: Buffer, text: Buffer, length: number]
) => string;
export const ifIndexToName = library.func('const char *if_indextoname(uint32_t, void *)') as (
  ...args: [index: number, name: Buffer]
) => string | null;

const { errno } = koffi;

/** Of a buffer outside V8's heap. It is a number, since sums of bigints are slow. */
export function addressOf(buffer: Buffer): number {
  const address = Number(koffi.address(buffer));
  if (!Number.isSafeInteger(address + buffer.length)) throw new Error('addresses have more than 53 bits');
  return address;
}

/** Gives a call's result, or the negative error number if it failed. No other call may come between the two. */
export function orErrno(result: number): number {
  return result < 0 ? -errno() : result;
}

/** Node builds it anew at each call. */
const SYSTEM_ERRORS = getSystemErrorMap();

/** In the form of Node's own errors. `errorNumber` is negative. */
export function systemError(errorNumber: number, syscall: string, place = ''): NodeJS.ErrnoException {
  const [code, description] = SYSTEM_ERRORS.get(errorNumber) ?? ['UNKNOWN', `error ${-errorNumber}`];
  const message = `${syscall} ${code}: ${description} ${place}`.trimEnd();
  return Object.assign(new Error(message), { code, errno: errorNumber, syscall });
}

/** Gives a call's result, or throws if it failed. */
export function orThrow(result: number, syscall: string, place?: string): number {
  if (result < 0) throw systemError(-errno(), syscall, place);
  return result;
}

/** Calls back from Node's event loop while a descriptor is readable. The handle is closed if it is collected. */
export const { poll } = koffi.node;
