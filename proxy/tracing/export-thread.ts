// The entry point of the thread that makes spans and sends them. No other thread loads OpenTelemetry's SDK.
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { parentPort, workerData } from 'node:worker_threads';
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace, TraceFlags, type Context, type Span } from '@opentelemetry/api';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BatchSpanProcessor, TracerProvider } from '@opentelemetry/sdk-trace';
import { Backlog } from '../telemetry/backlog.ts';
import { describeAttempt, describeRequest, type Description } from './conventions.ts';
import { countingExporter } from './counting-exporter.ts';
import type { FinishedAttempt, FinishedRequest } from './finished.ts';
import { MAX_WAITING_SPANS } from './limits.ts';
import type { ExportReport, ExportSetup } from './span-export.ts';

/** Spans that waited longer would reach V8's old generation, and collecting them costs more than a call does. */
const EXPORT_DELAY_MS = 200;
const BATCH_SPANS = 1024;

const { endpoint, timeoutMs, memory } = workerData as ExportSetup;
const report = (problem?: string): void => parentPort!.postMessage({ problem } satisfies ExportReport);
const exporter = countingExporter(endpoint, timeoutMs, new Backlog(memory), report);

/** A worker has chosen the ids, and has sent them to the backend. The SDK takes ids only from a generator. */
const next = { traceId: '', spanId: '' };
const own = { 'service.name': 'plimsoll', 'service.instance.id': randomUUID(), 'host.name': hostname() };
const provider = new TracerProvider({
  resource: defaultResource()
    .merge(resourceFromAttributes(own))
    .merge(detectResources({ detectors: [envDetector] })),
  idGenerator: { generateTraceId: () => next.traceId, generateSpanId: () => next.spanId },
  spanProcessors: [
    new BatchSpanProcessor({
      exporter,
      maxExportBatchSize: BATCH_SPANS,
      maxQueueSize: MAX_WAITING_SPANS,
      scheduledDelayMillis: EXPORT_DELAY_MS,
    }),
  ],
});
const tracer = provider.getTracer('plimsoll');

function emit(
  { spanId, start, end }: FinishedRequest | FinishedAttempt,
  { name, attributes, message }: Description,
  kind: SpanKind,
  parent: Context,
): Span {
  next.spanId = spanId;
  const span = tracer.startSpan(name, { kind, startTime: start }, parent).setAttributes(attributes);
  if (attributes['error.type'] !== undefined) span.setStatus({ code: SpanStatusCode.ERROR, message });
  span.end(end);
  return span;
}

function emitAll(request: FinishedRequest): void {
  const { traceId, parentId } = request;
  next.traceId = traceId;
  const caller = parentId
    ? trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId: parentId, traceFlags: TraceFlags.SAMPLED, isRemote: true })
    : ROOT_CONTEXT;
  const parent = trace.setSpan(ROOT_CONTEXT, emit(request, describeRequest(request), SpanKind.SERVER, caller));
  for (const attempt of request.attempts) emit(attempt, describeAttempt(attempt, request), SpanKind.CLIENT, parent);
}

/** One failed batch must not cut the others short. It has been counted and reported. */
async function stop(): Promise<void> {
  await provider.shutdown().catch(() => exporter.shutdown());
  process.exit();
}

parentPort!.on('message', (batch: string | null) => {
  if (batch === null) void stop();
  else for (const line of batch.trimEnd().split('\n')) emitAll(JSON.parse(line) as FinishedRequest);
});
report();
