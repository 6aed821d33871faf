import { posix } from 'node:path';

export interface Import {
  /** A file's path from the project's root, or a package's name. */
  readonly target: string;
  readonly isFile: boolean;
  /** `type` loads nothing, and `dynamic` loads only when the code is reached. */
  readonly kind: 'static' | 'dynamic' | 'type';
}

// TypeScript 7 has no parser to call. These rely on the formatter: a declaration starts its line, in single quotes.
const DECLARATION = /^(?:import|export) (?<type>type )?(?:[^;'=]*? from )?'(?<specifier>[^']+)'/gm;
const CALL = /\bimport\(\s*'(?<specifier>[^']+)'/g;

function resolve(file: string, specifier: string, kind: Import['kind']): Import {
  if (specifier.startsWith('.')) return { target: posix.join(posix.dirname(file), specifier), isFile: true, kind };
  return { target: specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/'), isFile: false, kind };
}

export function importsOf(file: string, source: string): Import[] {
  return [
    ...[...source.matchAll(DECLARATION)].map(({ groups }) =>
      resolve(file, groups!.specifier!, groups!.type ? 'type' : 'static'),
    ),
    ...[...source.matchAll(CALL)].map(({ groups }) => resolve(file, groups!.specifier!, 'dynamic')),
  ];
}
