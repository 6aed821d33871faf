import { subscribe } from 'node:diagnostics_channel';
import type { ClientRequest } from 'node:http';
import { diag, DiagLogLevel } from '@opentelemetry/api';
import { ExportResultCode, type ExportResult } from '@opentelemetry/core';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import type { SpanExporter } from '@opentelemetry/sdk-trace';
import type { Backlog } from '../telemetry/backlog.ts';
import { clipped } from '../telemetry/shown-text.ts';

/** With it, a collector rejects spans under status 200. */
interface PartialSuccess {
  readonly rejectedSpans?: number;
  readonly errorMessage?: string;
}

/** The SDK gives it only to its own log, just before it gives the batch's result. */
let partialSuccess: PartialSuccess = {};
const ignore = (): void => {};
const warn = (message: string, json: unknown): void => {
  if (message.startsWith('Received Partial Success')) partialSuccess = JSON.parse(String(json)) as PartialSuccess;
};
diag.setLogger({ warn, error: ignore, info: ignore, debug: ignore, verbose: ignore }, DiagLogLevel.WARN);

function problemOf(error: (Error & { code?: number | string }) | undefined): string {
  if (typeof error?.code === 'number') return `status ${error.code}`;
  return error?.message || (error?.code ?? 'unknown');
}

function lossOf({ code, error }: ExportResult, spans: number): [lost: number, problem?: string] {
  if (code !== ExportResultCode.SUCCESS) return [spans, problemOf(error)];
  const { rejectedSpans = 0, errorMessage } = partialSuccess;
  partialSuccess = {};
  if (rejectedSpans <= 0) return [0];
  return [Math.min(rejectedSpans, spans), `it rejected some: ${clipped(errorMessage) ?? 'no reason given'}`];
}

/** The SDK's timeout does not cover a response that trickles. Every request of this thread is the exporter's. */
function endRequestsAfter(timeoutMs: number): void {
  subscribe('http.client.request.start', (message) => {
    const { request } = message as { request: ClientRequest };
    const timer = setTimeout(() => request.destroy(), timeoutMs);
    request.once('close', () => clearTimeout(timer));
  });
}

/** Sends batches by OTLP/HTTP, frees their room in the backlog, and reports how each ended. */
export function countingExporter(
  endpoint: string,
  timeoutMs: number,
  backlog: Backlog,
  report: (problem: string | undefined) => void,
): SpanExporter {
  const otlp = new OTLPTraceExporter({ url: `${endpoint.replace(/\/+$/, '')}/v1/traces`, timeoutMillis: timeoutMs });
  endRequestsAfter(timeoutMs);
  return {
    export(spans, done) {
      // The SDK's timeout does not cover a connect whose packets are dropped either.
      const overdue = setTimeout(report, timeoutMs, `no answer within ${timeoutMs} ms`);
      otlp.export(spans, (result) => {
        const [lost, problem] = lossOf(result, spans.length);
        clearTimeout(overdue);
        backlog.drop(lost);
        backlog.release(spans.length);
        report(problem);
        done(result);
      });
    },
    shutdown: () => otlp.shutdown(),
  };
}
