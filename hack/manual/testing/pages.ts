import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../../cli/testing/sandbox.ts';

const FENCE = /^( *)(`{3,}|~{3,})(\w*).*\n([^]*?)^ *\2$/gm;

/** Every Markdown page, with its fenced `blocks` and the `prose` around them. */
export const PAGES = globSync(['*.md', '{docs,examples,charts}/**/*.md'], { cwd: ROOT }).map((path) => {
  const text = readFileSync(join(ROOT, path), 'utf8');
  const blocks = [...text.matchAll(FENCE)].map(({ 1: indent, 3: language, 4: body, index }) => ({
    place: `${path}:${text.slice(0, index).split('\n').length}`,
    language,
    text: body.replace(new RegExp(`^${indent}`, 'gm'), ''),
  }));
  return { path, blocks, prose: text.replace(FENCE, '') };
});
