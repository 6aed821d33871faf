import type { MessagePort } from 'node:worker_threads';
import type { PackedUpdate } from '../../snapshot/delta.ts';
import type { IpProtocol } from '../../snapshot/types.ts';
import type { ClusterSlots } from '../balancing/slots.ts';
import type { Question } from '../explain/question.ts';
import type { TableChanges } from '../filters/rate-limit/registry.ts';
import type { Batch } from '../telemetry/recent/types.ts';
import type { DataplaneConfig } from './config.ts';

export interface WorkerSetup {
  readonly config: DataplaneConfig;
  readonly counters: readonly [memory: SharedArrayBuffer, wideMemory: SharedArrayBuffer];
  readonly address: string | undefined;
  readonly workers: number;
  readonly inCluster: boolean;
  readonly ticketSecret: Uint8Array;
  readonly rateLimitFallbacks: BigInt64Array;
  /** The stats of traffic that reaches no Service. */
  readonly unrouted: Float64Array;
  /** Present while the access log is on. */
  readonly logBacklog: SharedArrayBuffer | undefined;
  /** Present while tracing is on. */
  readonly spanBacklog: SharedArrayBuffer | undefined;
}

/** A port to listen on. TCP and UDP may each have one of the same number. */
export interface Binding {
  readonly ipProtocol: IpProtocol;
  readonly port: number;
}

export interface ListenFailure {
  readonly port: number;
  readonly message: string;
}

export interface ApplyOrder {
  readonly type: 'apply';
  readonly update: PackedUpdate;
  readonly slots: Readonly<Record<string, ClusterSlots>>;
  /** Only for new Services. */
  readonly stats: ReadonlyMap<string, Float64Array>;
  readonly rateLimitTables: TableChanges;
  /** All the ports to listen on, each under a unique name. */
  readonly bindings: ReadonlyMap<string, Binding>;
}

/** It may come at any time, and is answered on its own port. */
export interface ExplainRequest {
  readonly type: 'explain';
  readonly question: Question;
  readonly answers: MessagePort;
}

/** Likewise. It is answered with a `WorkerReading`. */
export interface ReadingRequest {
  readonly type: 'reading';
  readonly answers: MessagePort;
}

/** The thread exits by itself, since `terminate` would leave its direct sockets open. */
export interface StopRequest {
  readonly type: 'stop';
}

/** A worker gets one order at a time, and answers it with `done`. */
export type Order =
  | ApplyOrder
  | { readonly type: 'zone'; readonly zone: string | undefined }
  | { readonly type: 'leave' }
  | { readonly type: 'drain' };

export type Report =
  | { readonly type: 'done'; readonly failures: readonly ListenFailure[] }
  | { readonly type: 'problems'; readonly problems: readonly string[] }
  | { readonly type: 'unhealthy'; readonly slot: number; readonly reason: string }
  | { readonly type: 'ejected'; readonly cluster: string; readonly slot: number; readonly reason: string }
  | { readonly type: 'rateLimitStore'; readonly problem: string | undefined }
  | { readonly type: 'accessLog'; readonly lines: Uint8Array }
  | { readonly type: 'spans'; readonly batch: string }
  | { readonly type: 'tallies'; readonly batch: Batch }
  | { readonly type: 'warning'; readonly message: string; readonly fields?: object };
