import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { describe, it } from 'mocha';
import { ROOT } from '../../cli/testing/sandbox.ts';
import { PAGES } from './testing/pages.ts';

const FOLDERS = '.ci .github charts cli crds docs e2e examples hack operator platform proxy snapshot webhook'.split(
  ' ',
);
const SOURCE_PATH = new RegExp(`(?<![\\w./:-])(?:${FOLDERS.join('|')})/[\\w./*-]*`, 'g');
/** Made by the commands that the manual gives. */
const UNTRACKED = /^hack\/\.(tools|state)/;

/** As GitHub names them. */
function anchorsOf({ prose }) {
  return [...prose.matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, '')
      .replaceAll(' ', '-'),
  );
}

function leadsSomewhere(from, link) {
  const [file, anchor] = link.split('#');
  const path = file ? join(dirname(from), file) : from;
  const page = PAGES.find((one) => one.path === path);
  return anchor ? page !== undefined && anchorsOf(page).includes(anchor) : existsSync(join(ROOT, path));
}

describe('the manual', () => {
  const { scripts } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const sources = globSync(`{${FOLDERS.join(',')}}/**/*.ts`, { cwd: ROOT });
  const codeOf = ({ prose, blocks }) =>
    [...(prose.match(/`[^`]+`/g) ?? []), ...blocks.map(({ text }) => text)].join('\n');

  function expectAll(find, exists) {
    const named = PAGES.flatMap((page) => (find(page) ?? []).map((name) => [page.path, name]));
    expect(named).not.to.eql([]);
    expect(named.filter(([path, name]) => !exists(name, path))).to.eql([]);
  }

  it('links only to files and headings that exist', () =>
    expectAll(
      ({ prose }) => prose.match(/(?<=\]\(|^\[.+\]: )(?!\w+:)[^\s)]+/gm),
      (link, from) => leadsSomewhere(from, link),
    ));

  it('names only paths that exist', () =>
    expectAll(
      (page) => codeOf(page).match(SOURCE_PATH),
      (path) => UNTRACKED.test(path) || globSync(path, { cwd: ROOT }).length > 0,
    ));

  it('names only source files that exist, also without their folder', () =>
    expectAll(
      (page) => codeOf(page).match(/(?<![\w./*-])\w[\w./-]*\.ts\b/g),
      (name) => sources.some((path) => `/${path}`.endsWith(`/${name}`)),
    ));

  it('names only npm scripts that exist', () =>
    expectAll(
      (page) => codeOf(page).match(/(?<=npm run )\w[\w:-]*/g),
      (name) => name in scripts,
    ));
});
