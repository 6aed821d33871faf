import { createRequire } from 'node:module';
import { outlastShortage } from '../../platform/shortage.ts';
import type * as AdminApp from './admin-app.ts';

const require = createRequire(import.meta.url);
/** Found now, since Node would take a package that it cannot open for one that is missing. */
const EXPRESS = require.resolve('express');

/** At the port's first request, since most replicas never get one and express takes 10 MB. */
export async function loadAdminApp(): Promise<typeof AdminApp> {
  // Node never repeats an import that has failed, so `require` does the waiting.
  await outlastShortage((): unknown => require(EXPRESS));
  return import('./admin-app.ts');
}
