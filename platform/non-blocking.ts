import { constants, openSync } from 'node:fs';
import { isatty } from 'node:tty';

/**
 * `fd` is that of `process.stdout` or `process.stderr`. Those make a pipe or socket non-blocking, but not a terminal,
 * which Ctrl-S can stop.
 */
export function nonBlocking(fd: number): number {
  if (!isatty(fd)) return fd;
  try {
    return openSync(`/dev/fd/${fd}`, constants.O_WRONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
  } catch {
    // Windows, or another user's terminal.
    return fd;
  }
}
