// What the proxy shows of a client's text, in the access log and elsewhere.

const MAX_TEXT = 1024;

export const clipped = (text: string | undefined): string | undefined => text?.slice(0, MAX_TEXT) || undefined;

/** Servlet containers keep a session's id in a path parameter, and some clients escape their query by mistake. */
export function withoutParameters(path: string): string {
  if (!/[?#;%]/.test(path)) return path;
  // The query goes first, since a slash in it would end a parameter and leave the rest.
  return path.replace(/(?:[?#]|%3F|%23).*/i, '').replace(/(?:;|%3B)[^/]*/gi, '');
}
