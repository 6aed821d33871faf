import { expect } from 'chai';
import { describe, it } from 'mocha';
import { Secret } from './secret.ts';
import { decode, encodeEntries, mergeDelta, UpdateAssembler } from './wire.ts';

const commit = (sequence, lines, full = true) =>
  ({ type: 'commit', sequence, lines, full, version: '7', positions: {} }) as const;

describe('the wire format', () => {
  it('carries a large update whole, in lines of bounded length', () => {
    const routes = Object.fromEntries(
      Array.from({ length: 2000 }, (_, i) => [`route-"${i}"\n`, i % 7 ? { name: 'é\n'.repeat(100) } : null]),
    );
    const lines = encodeEntries({ routes, secrets: { key: new Secret('text'), gone: null } } as any);
    expect(lines.length).to.be.above(3);
    const assembler = new UpdateAssembler();
    for (const line of lines) {
      expect(line.indexOf('\n'))
        .to.equal(line.length - 1)
        .and.be.below(200_000);
      assembler.add(decode<any>(line.toString()), line.length);
    }
    const { delta } = assembler.commit(commit(1, lines.length));
    expect(delta.routes).to.deep.equal(routes);
    expect([delta.secrets.key.reveal(), delta.secrets.gone]).to.deep.equal(['text', null]);
  });

  it('finds a gap: a missing update, a missing line, or no full state to start from', () => {
    for (const message of [commit(2, 0), commit(1, 1), commit(1, 0, false)]) {
      expect(() => new UpdateAssembler().commit(message)).to.throw('gap');
    }
  });

  it('refuses entries and commits of the wrong shape, but skips a collection that it does not know', () => {
    const add = (collection, entries) => () =>
      new UpdateAssembler().add(decode<any>(`{"type":"entries","collection":"${collection}","entries":${entries}}`), 1);
    for (const entries of ['null', '"ab"', '[{}]', '{"__proto__":{"a":{}}}']) {
      expect(add('routes', entries), entries).to.throw('malformed update 1');
    }
    expect(add('secrets', '{"a":{}}')).to.throw('malformed update 1');
    expect(add('newer', '7')).not.to.throw();
    for (const field of ['version', 'full', 'positions']) {
      expect(() => new UpdateAssembler().commit({ ...commit(1, 0), [field]: 7 }), field).to.throw('malformed update 1');
    }
  });

  it('does not quote a line that it cannot read', () => {
    expect(() => decode('{"token": hunter2}')).to.throw(/^a line of the stream is not a JSON message$/);
  });

  it('merges deltas so that the later wins, and leaves the later untouched', () => {
    const later: any = { routes: { a: null }, listeners: { l: 1 } };
    const merged = mergeDelta(mergeDelta({ routes: { a: 1, b: 1 } } as any, later), { listeners: { l: null } });
    expect(merged).to.deep.equal({ routes: { a: null, b: 1 }, listeners: { l: null } });
    expect(later.listeners).to.deep.equal({ l: 1 });
  });
});
