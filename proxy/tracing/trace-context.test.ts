import { parseTraceParent } from '@opentelemetry/core';
import { expect } from 'chai';
import * as fc from 'fast-check';
import { describe, it } from 'mocha';
import { flagsOf, isTraceparent, newTraceparent, parentIdOf, traceIdOf } from './trace-context.ts';

const hex = (length) =>
  fc.oneof(
    { weight: 8, arbitrary: fc.stringMatching(new RegExp(`^[0-9a-f]{${length}}$`)) },
    fc.constantFrom('0', 'f', 'A', 'g').map((digit) => digit.repeat(length)),
    fc.constantFrom(length - 1, length + 1).map((other) => '1'.repeat(other)),
  );

describe('trace context', () => {
  it("reads a traceparent as OpenTelemetry's SDK does", async () => {
    const version = fc.oneof(fc.constant('00'), hex(2));
    const ending = fc.constantFrom('', '', '', '-', '-more', '.', '0');
    let valid = 0;
    const agrees = fc.property(fc.tuple(version, hex(32), hex(16), hex(2)), ending, (fields, more) => {
      const text = fields.join('-') + more;
      const ours = { traceId: traceIdOf(text), spanId: parentIdOf(text), traceFlags: flagsOf(text) };
      expect(isTraceparent(text) ? ours : null).to.eql(parseTraceParent(text));
      valid += Number(isTraceparent(text));
    });
    await fc.assert(agrees, { seed: 1, numRuns: 2000 });
    expect(valid).to.be.within(200, 1800);
  });

  it('starts unsampled traces, and uses no id twice', () => {
    const ids = Array.from({ length: 5000 }, newTraceparent);
    expect(ids.filter((id) => !isTraceparent(id) || flagsOf(id) !== 0)).to.eql([]);
    expect(new Set(ids.join().match(/[^-,]{16}/g)).size).to.equal(15_000);
  });
});
