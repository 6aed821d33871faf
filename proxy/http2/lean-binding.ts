import { AsyncResource } from 'node:async_hooks';

/**
 * `session.request` calls `AsyncResource#bind`, which up to Node 24 adds a deprecated accessor to its result. V8 keeps
 * accessors in the old generation, so every stream to a backend would outlive its request until a full collection.
 * This is the documented method without that accessor, and holds for the calling thread only.
 */
export function useLeanBinding(): void {
  AsyncResource.prototype.bind = function (this: AsyncResource, call: (...args: unknown[]) => unknown, self?: unknown) {
    const run = this.runInAsyncScope.bind(this, call);
    return function (this: unknown, ...args: unknown[]): unknown {
      return run(self === undefined ? this : self, ...args);
    };
  } as AsyncResource['bind'];
}
