const TURN_MS = 100;

/**
 * Lets one of these processes run at a time, until it is disposed of. A shared machine's speed changes from second to
 * second, and turns this short spread that evenly over all of them.
 */
export function takeTurns(pids: readonly number[]): Disposable {
  const signal = (index: number, name: NodeJS.Signals): void => {
    try {
      process.kill(pids[index]!, name);
    } catch {
      // It has died, which its load reports.
    }
  };
  let running = 0;
  for (let index = 1; index < pids.length; index++) signal(index, 'SIGSTOP');
  const timer = setInterval(() => {
    signal(running, 'SIGSTOP');
    signal((running = (running + 1) % pids.length), 'SIGCONT');
  }, TURN_MS);
  return {
    [Symbol.dispose](): void {
      clearInterval(timer);
      for (const index of pids.keys()) signal(index, 'SIGCONT');
    },
  };
}
