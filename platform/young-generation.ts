import { setFlagsFromString } from 'node:v8';

/**
 * Stops every thread's young generation from growing, until the returned function is called. V8 would size them for
 * the burst of starting up, and an idle process never shrinks them again.
 */
export function holdYoungGenerations(): () => void {
  setFlagsFromString('--semi-space-growth-factor=1');
  return () => setFlagsFromString('--semi-space-growth-factor=2');
}

/**
 * When many requests wait at once, V8 decides that the object literals which they hold are long-lived, and from then on
 * allocates them in the old generation. Each then keeps its finished request alive, and scavenges take several times as long.
 */
export function disablePretenuring(): void {
  setFlagsFromString('--no-allocation-site-pretenuring');
}
