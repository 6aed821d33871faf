import { expect } from 'chai';
import { describe, it } from 'mocha';
import { pastReport } from './past-report.ts';

describe('the last report of a replica that has gone', () => {
  const refused = { status: 503, cause: 'overloaded', count: 30, lastAt: 10_000 };
  const failed = { status: 500, cause: 'backend', count: 4, lastAt: 50_000 };
  const traffic = {
    requests: 100,
    errors: [refused, failed],
    latency: { 5: 40, 50: 20 },
    timeline: { 10: [75, 30], 50: [25, 4] },
  };
  const endpoints = [{ name: 'a-0', traffic: { requests: 60, errors: [failed] } }];
  const report = {
    at: 60_000,
    since: 0,
    windowMs: 60_000,
    traffic,
    services: [{ name: 'a', traffic, ports: [{ endpoints }] }, { name: 'idle' }],
    elsewhere: [],
    splits: [],
    failures: [{ at: 50_000 }, { at: 10_000 }],
  };

  it('loses what has left the window', () => {
    const past = pastReport(report, 25_000, 60_000);
    expect(past).to.deep.include({ gone: true, since: 30_000, failures: [{ at: 50_000 }] });
    expect(past.traffic).to.eql({
      requests: 25,
      errors: [failed],
      latency: { 5: 10, 50: 5 },
      timeline: { 50: [25, 4] },
    });
    expect(past.services.map(({ traffic }) => traffic)).to.eql([past.traffic]);
    expect(past.services[0].ports[0].endpoints[0].traffic).to.deep.include({ requests: 15, errors: [failed] });
  });

  it("cuts a Service's wide column where the Gateway's requests fell", () => {
    const wide = { ...traffic, timeline: { 0: [100, 34] } };
    const long = { ...report, windowMs: 300_000, services: [{ name: 'a', traffic: wide, ports: [] }] };
    const whole = {
      ...traffic,
      timeline: { 0: [75, 30], 5: [25, 4] },
      errors: [
        { ...refused, lastAt: 0 },
        { ...failed, lastAt: 5000 },
      ],
    };
    wide.errors = whole.errors;
    const [{ traffic: left }] = pastReport({ ...long, traffic: whole }, 240_000, 300_000).services;
    expect(left).to.deep.include({ requests: 25, errors: [whole.errors[1]], timeline: { 0: [25, 4] } });
  });

  it('serves a shorter window, and ends with nothing', () => {
    expect(pastReport(report, 0, 15_000).traffic).to.deep.include({ requests: 25, errors: [failed] });
    expect(pastReport(report, 55_000, 60_000)).to.deep.include({ services: [], failures: [] });
    expect(pastReport(report, 55_000, 60_000).traffic).to.deep.include({ requests: 0, errors: [] });
  });
});
