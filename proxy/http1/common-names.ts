import { FRAMING_HEADERS, HOP_BY_HOP } from '../../platform/http-syntax.ts';

/**
 * Names that the parser gives as these very strings, which need no copy and compare faster. They include all that
 * `Fields` acts on.
 */
// prettier-ignore
export const COMMON_NAMES: readonly string[] = [
  'host', 'expect', ...FRAMING_HEADERS, ...HOP_BY_HOP,
  'accept', 'accept-encoding', 'accept-language', 'accept-ranges', 'access-control-allow-origin', 'age',
  'authorization', 'cache-control', 'content-encoding', 'content-security-policy', 'content-type', 'cookie', 'date',
  'etag', 'expires', 'if-modified-since', 'if-none-match', 'last-modified', 'location', 'origin', 'pragma', 'priority',
  'range', 'referer', 'referrer-policy', 'sec-ch-ua', 'sec-ch-ua-mobile', 'sec-ch-ua-platform', 'sec-fetch-dest',
  'sec-fetch-mode', 'sec-fetch-site', 'sec-fetch-user', 'server', 'set-cookie', 'strict-transport-security',
  'traceparent', 'upgrade-insecure-requests', 'user-agent', 'vary', 'via', 'x-content-type-options', 'x-forwarded-for',
  'x-forwarded-host', 'x-forwarded-port', 'x-forwarded-proto', 'x-frame-options', 'x-request-id',
];

/** A name and its colon, in words of 32 bits. Each word comes after a mask, which drops the case of its letters. */
interface Pattern {
  readonly name: string;
  readonly masksAndWords: readonly number[];
}

function patternOf(name: string): Pattern {
  const text = `${name}:`;
  const masksAndWords = [];
  for (let at = 0; at < text.length; at += 4) {
    const [mask, word] = [Buffer.alloc(4), Buffer.alloc(4)];
    mask.set(Array.from(text.slice(at, at + 4), (character) => (/[a-z]/.test(character) ? 0xdf : 0xff)));
    word.write(text.slice(at, at + 4).toUpperCase());
    masksAndWords.push(mask.readInt32LE(), word.readInt32LE());
  }
  return { name, masksAndWords };
}

/** By the first and third bytes, in either case. */
function bucketOf(firstWord: number): number {
  return (firstWord & 0x1f) | ((firstWord >> 11) & 0x3e0);
}

const BUCKETS = Array.from<Pattern[] | undefined>({ length: 0x400 });
for (const pattern of COMMON_NAMES.map(patternOf)) (BUCKETS[bucketOf(pattern.masksAndWords[1]!)] ??= []).push(pattern);

/** The common name that starts at this offset, in any case, and has a colon. It reads up to 3 bytes past a CR. */
export function commonNameAt(bytes: DataView, offset: number): string | undefined {
  const patterns = BUCKETS[bucketOf(bytes.getInt32(offset, true))];
  if (patterns === undefined) return undefined;
  for (let index = 0; index < patterns.length; index++) {
    const { name, masksAndWords: parts } = patterns[index]!;
    let at = 0;
    while (at < parts.length && (bytes.getInt32(offset + 2 * at, true) & parts[at]!) === parts[at + 1]) at += 2;
    if (at === parts.length) return name;
  }
  return undefined;
}
