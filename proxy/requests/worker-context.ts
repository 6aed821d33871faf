import type { Resource } from '../budget/usage.ts';
import type { Outcomes } from '../health/outcomes.ts';
import type { Recorder } from '../telemetry/recorder.ts';
import type { Tracer } from '../tracing/tracer.ts';
import type { Pools } from '../upstream/pools.ts';
import type { LiveSnapshot } from './live-snapshot.ts';

/** What requests and streams need of their worker's memory and descriptors. */
export interface Budget {
  /** Call it before memory is taken. */
  expect(bytes: number): void;
  /** Returns the resource that is too short for a new request from this client to this Service, if there is one. */
  shortageFor(service: string, client: string): Resource | undefined;
}

/** What the requests of one worker share. */
export interface WorkerContext {
  readonly snapshot: LiveSnapshot;
  readonly pools: Pools;
  readonly recorder: Recorder;
  /** Absent while tracing is off. */
  readonly tracer?: Tracer | undefined;
  readonly budget: Budget;
  readonly outcomes: Outcomes;
}
