import { COLLECTIONS, packUpdate, SnapshotState, type Delta, type Update } from '../../../snapshot/delta.ts';
import { LineSplitter } from '../../../snapshot/lines.ts';
import { Secret } from '../../../snapshot/secret.ts';
import { decode, encode, encodeEntries, UpdateAssembler, type OperatorMessage } from '../../../snapshot/wire.ts';
import type { Random } from '../random.ts';
import { demand, feed, type Target } from '../target.ts';

const MAX_LINE_BYTES = 200;
const KEY = 'hunter2';
const DECLARED =
  /^(?:a line is longer than \d+ bytes|a line of the stream is not a JSON message|the stream has a (?:gap at|malformed) update \d+)$/;
const ODD_VALUES = ['null', '7', '"a"', '[1]', 'true', '{}', '{"__proto__":{"a/b":{}}}'];

function update(random: Random, sequence: number): string {
  const delta: Record<string, Record<string, unknown>> = {};
  for (let count = random.below(3); count > 0; count--) {
    const collection = random.pick(COLLECTIONS);
    const name = random.pick(['a/b', 'é/€', 'c/"\n', 'constructor']);
    (delta[collection] ??= {})[name] = random.oneIn(4) ? null : collection === 'secrets' ? new Secret(KEY) : { name };
  }
  const lines = encodeEntries(delta as Delta).map((line) => line.toString('latin1'));
  const full = sequence === 1 || random.oneIn(4);
  lines.push(encode({ type: 'commit', sequence, lines: lines.length, version: '7', full, positions: {} }));
  if (random.oneIn(4)) lines.unshift(random.pick(['{"type":"heartbeat"}\n', '{"type":"newer"}\n', '\n']));
  const damaged = (line: string): string => {
    const field = new RegExp(
      `("${random.pick(['entries', 'collection', 'version', 'full', 'positions', 'a/b'])}":)(?:\\{.*\\}(?=\\}\n)|[^,}]*)`,
    );
    return random.pick(['', line + line, line.replace(field, `$1${random.pick(ODD_VALUES)}`)]);
  };
  return lines.map((line) => (random.flaw() ? damaged(line) : line)).join('');
}

/** As the proxy reads its stream. */
function follow(input: string, cuts: readonly number[]): { updates: Update[]; failure: string | undefined } {
  const [lines, assembler] = [new LineSplitter(MAX_LINE_BYTES), new UpdateAssembler()];
  const updates: Update[] = [];
  try {
    feed(input, cuts, (chunk) => {
      for (const line of lines.push(chunk)) {
        const message = decode<OperatorMessage>(line);
        if (message.type === 'entries') assembler.add(message, line.length);
        else if (message.type === 'commit') updates.push(assembler.commit(message));
      }
    });
    return { updates, failure: undefined };
  } catch (error) {
    // Fixed texts, which therefore quote no key.
    if (!DECLARED.test((error as Error).message)) throw error;
    return { updates, failure: (error as Error).message };
  }
}

/** The first updates of a stream that is held whole. */
function modelOf(input: string, count: number): object[] {
  const updates: object[] = [];
  let parts: { collection: string; entries: object }[] = [];
  for (const line of Buffer.from(input, 'latin1').toString().split('\n')) {
    if (updates.length === count) break;
    const { type, sequence, lines, version, full, collection, entries } = JSON.parse(line || '{}');
    if (type === 'entries') parts.push({ collection, entries });
    if (type !== 'commit') continue;
    demand(sequence === updates.length + 1 && lines === parts.length && (sequence > 1 || full), 'a gap goes unnoticed');
    const delta: Record<string, object> = {};
    for (const part of parts) delta[part.collection] = { ...delta[part.collection], ...part.entries };
    updates.push([version, full, COLLECTIONS.map((name) => delta[name])]);
    parts = [];
  }
  return updates;
}

function textOf(updates: readonly Update[]): string {
  const packed = updates.map(packUpdate);
  return JSON.stringify(
    packed.map(({ version, full, delta }) => [version, full, COLLECTIONS.map((name) => delta[name])]),
  );
}

function demandUsable(updates: readonly Update[]): void {
  const state = new SnapshotState();
  for (const one of updates) {
    demand(typeof one.version === 'string' && typeof one.full === 'boolean', 'a commit of the wrong shape is accepted');
    state.apply(one);
    for (const secret of state.secrets.values()) demand(typeof secret.reveal() === 'string', 'a secret is not text');
  }
}

export const snapshotStream: Target = {
  words: [...ODD_VALUES, ...'\n\r"\\{},:\xc3'.split(''), '__proto__', ' '.repeat(MAX_LINE_BYTES / 2)],
  generate: (random) => update(random, 1) + (random.oneIn(3) ? update(random, 2) : ''),
  check(input, random) {
    const { updates, failure } = follow(input, random.cuts(input.length));
    const text = textOf(updates);
    const whole = follow(input, []);
    demand(
      failure === whole.failure && text === textOf(whole.updates),
      'the result depends on where the bytes are cut',
    );
    demand(
      failure !== undefined || input.split('\n').every((line) => line.length <= MAX_LINE_BYTES),
      'more than the limit is held',
    );
    if (updates.length === 0) return false;
    demand(text === JSON.stringify(modelOf(input, updates.length)), 'an update is not what was sent');
    demandUsable(updates);
    return failure === undefined;
  },
};
