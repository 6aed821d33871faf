function decodedName(parameter: string): string {
  return new URLSearchParams(`?${parameter}`).keys().next().value ?? '';
}

/** Sets and then removes query parameters. The others stay as the client spelled them. */
export function withQueryEdited(target: string, set: ReadonlyMap<string, string>, remove: readonly string[]): string {
  const mark = target.indexOf('?');
  const given = mark < 0 ? [] : target.slice(mark + 1).split('&');
  const added = [...set].map(([name, value]) => `${encodeURIComponent(name)}=${encodeURIComponent(value)}`);
  const parameters = [...given.filter((parameter) => !set.has(decodedName(parameter))), ...added].filter(
    (parameter) => parameter !== '' && !remove.includes(decodedName(parameter)),
  );
  const path = mark < 0 ? target : target.slice(0, mark);
  return parameters.length > 0 ? `${path}?${parameters.join('&')}` : path;
}
