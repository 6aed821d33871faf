import type { RootHookObject } from 'mocha';
import { run } from './command.ts';

let diagnosed = false;

export const mochaHooks: RootHookObject = {
  // At the first failure, before its suite cleans up. Later ones often just follow from it.
  async afterEach(this: Mocha.Context) {
    if (diagnosed || !this.currentTest?.isFailed()) return;
    diagnosed = true;
    console.log((await run('e2e/support/diagnose', [])).stdout);
  },
};
