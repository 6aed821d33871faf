// Checks the direction of every import in the shipped code. Run it from the project's root.
import { globSync, readFileSync } from 'node:fs';
import manifest from '../../package.json' with { type: 'json' };
import { importProblems, SHIPPED_FOLDERS } from './rules.ts';

const files = globSync(SHIPPED_FOLDERS.map((folder) => `${folder}/**/*.ts`));
const sources = Object.fromEntries(files.map((file) => [file, readFileSync(file, 'utf8')]));
const problems = importProblems(sources, Object.keys(manifest.dependencies));

for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
