import { SnapshotState } from '../../../../snapshot/delta.ts';
import { History } from '../../../telemetry/recent/history.ts';
import { Tallies } from '../../../telemetry/recent/tallies.ts';
import { RequestRecord } from '../../../telemetry/request-record.ts';
import { Replica } from '../../../testing/replica.ts';
import { fullUpdate } from '../../../testing/snapshots.ts';
import { onTeardown } from '../../../testing/teardown.ts';
import { overviewOf } from '../overview.ts';
import { reportOf } from '../report.ts';
import { takeReading } from '../take-reading.ts';

export const QUERY = { filter: '', page: 0, open: [], keep: [], windowMs: 300_000 };

/** A replica without sockets, and its page. Its clock is `replica.now`. */
export function watch(entries, defaultLimit = 0) {
  const replica = new Replica(entries, { defaultLimit });
  const [state, recent, history] = [new SnapshotState(), new Tallies(), new History(replica.now)];
  state.apply(fullUpdate(entries));
  onTeardown(() => history.stop());

  function begin({ target } = {}) {
    const placed = replica.begin({ target });
    const { endpoint, request } = placed;
    const record = new RequestRecord({ counts: false, recent }, replica.now);
    Object.assign(record, { cluster: endpoint.cluster, split: replica.live.match(request).split });
    record.onEndpoint(endpoint, replica.now);
    const end = ({ status = 200, ms = 0 } = {}) => {
      placed.end();
      record.onStatus(status);
      const respondedAt = status === 499 ? 0 : replica.now + ms;
      Object.assign(record, { outcome: status < 500 ? 'success' : 'failure', respondedAt });
      record.end(replica.live, undefined);
    };
    return { record, end };
  }

  function catchUp() {
    const { batch, waiting } = recent.read(replica.now);
    if (batch)
      history.add({ ...batch, failures: batch.failures.map((one) => ({ ...one, at: replica.now })) }, replica.now);
    return [waiting];
  }

  function reading(more = {}) {
    const { slots, counters, now } = replica;
    const sources = { state, slots, counters, defaultLimit, controllerOf() {}, history, problems: [] };
    return takeReading({ ...sources, waiting: catchUp(), ...more }, now);
  }

  return {
    replica,
    begin,
    reading,
    read: (query) => overviewOf(reportOf(reading(), query?.windowMs ?? QUERY.windowMs), { ...QUERY, ...query }),
    serve: (options) => {
      begin(options).end(options);
      catchUp();
    },
    load: (next) => {
      replica.load(next);
      state.apply(fullUpdate(next));
    },
  };
}
