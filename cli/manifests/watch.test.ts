import { mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { afterEach, beforeEach, describe, it } from 'mocha';
import { until } from '../../platform/testing/until.ts';
import { listFiles } from './files.ts';
import { edits } from './watch.ts';

const HOUR_MS = 3_600_000;
/** Three turns of the loop: two polls, and then the pause. */
const SETTLE_MS = 700;

describe('following files whose polls are far apart', () => {
  let root, stop, following, latest;
  const at = (name) => join(root, name);
  const write = (name, size) => writeFileSync(at(name), 'x'.repeat(size));
  const sizes = () => Object.fromEntries(latest.files.map(({ path, size }) => [relative(root, path), size]));
  const shows = (expected) => until(() => JSON.stringify(sizes()) === JSON.stringify(expected));

  async function follow(name, pauseMsPerFile) {
    latest = listFiles([at(name)]);
    following = (async () => {
      for await (const listing of edits([at(name)], latest, stop.signal, pauseMsPerFile)) latest = listing;
    })();
    await sleep(SETTLE_MS);
  }

  beforeEach(() => {
    [root, stop] = [mkdtempSync(join(tmpdir(), 'plimsoll-')), new AbortController()];
    mkdirSync(at('site'));
    write('site/a.yaml', 1);
  });

  afterEach(async () => {
    stop.abort();
    await following;
    rmSync(root, { recursive: true });
  });

  it('finds an edit, a new file and a removal by their events', async () => {
    await follow('site', HOUR_MS);
    write('site/a.yaml', 2);
    await shows({ 'site/a.yaml': 2 });
    write('site/b.yaml', 3);
    await shows({ 'site/a.yaml': 2, 'site/b.yaml': 3 });
    rmSync(at('site/a.yaml'));
    await shows({ 'site/b.yaml': 3 });
  });

  it('finds the first file of a folder that was made later', async () => {
    await follow('site', HOUR_MS);
    mkdirSync(at('site/new'));
    await sleep(SETTLE_MS);
    write('site/new/b.yaml', 2);
    await shows({ 'site/a.yaml': 1, 'site/new/b.yaml': 2 });
  });

  it('goes on in a folder that has replaced the first', async () => {
    mkdirSync(at('next'));
    write('next/b.yaml', 2);
    await follow('site', HOUR_MS);
    renameSync(at('site'), at('old'));
    renameSync(at('next'), at('site'));
    await shows({ 'site/b.yaml': 2 });
    await sleep(SETTLE_MS);
    write('site/b.yaml', 3);
    await shows({ 'site/b.yaml': 3 });
  });

  it('finds a named file that is saved by renaming', async () => {
    await follow('site/a.yaml', HOUR_MS);
    write('.saving', 2);
    renameSync(at('.saving'), at('site/a.yaml'));
    await shows({ 'site/a.yaml': 2 });
  });

  it('finds an edit that has no event at the next poll', async () => {
    mkdirSync(at('elsewhere'));
    write('elsewhere/b.yaml', 2);
    symlinkSync(at('elsewhere/b.yaml'), at('site/b.yaml'));
    await follow('site', 500);
    write('elsewhere/b.yaml', 3);
    await until(() => sizes()['site/b.yaml'] !== 2);
    expect(sizes()).to.eql({ 'site/a.yaml': 1, 'site/b.yaml': 3 });
  });
});
