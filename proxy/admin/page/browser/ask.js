/** A request times out, so that a hung proxy does not look like an idle one. */
const TIMEOUT_MS = 4000;

/** Who serves the page. */
export const server = { name: 'The proxy' };

/**
 * Resolves to the body of the answer, or throws with words for the reader.
 * @param {string} path
 * @param {RequestInit} [init]
 */
export async function ask(path, init) {
  let response, body;
  try {
    response = await fetch(path, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) });
    body = await response.text();
  } catch {
    throw new Error(`${server.name} is not answering.`);
  }
  if (response.ok) return body;
  const isJson = response.headers.get('content-type')?.startsWith('application/json');
  throw new Error(
    isJson ? JSON.parse(body).error : `${server.name} answered ${response.status} ${response.statusText}.`,
  );
}
