const steps = [];

export function onTeardown(step) {
  steps.push(step);
}

/** For `afterEach`. Pods stop in the same turn as proxies begin to drain, so no held request delays them. */
export async function teardown() {
  await Promise.all(steps.splice(0).map((step) => step()));
}
