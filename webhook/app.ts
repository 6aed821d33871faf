import { Ajv } from 'ajv';
import express, { type ErrorRequestHandler, type Express } from 'express';
import { DEFINITIONS, OWN_KINDS } from '../crds/kinds.ts';
import type { Logger } from '../platform/log.ts';
import { review, type AdmissionRequest } from './review.ts';

export const WEBHOOK_PATH = '/validate';

const ENVELOPE = { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview' } as const;

/** A review holds two objects, each up to the API server's limit of 3 MB. */
const MAX_REVIEW = '7mb';

const REVIEW_SCHEMA = {
  type: 'object',
  required: ['apiVersion', 'kind', 'request'],
  properties: {
    apiVersion: { const: ENVELOPE.apiVersion },
    kind: { const: ENVELOPE.kind },
    request: {
      type: 'object',
      required: ['uid', 'operation'],
      properties: {
        uid: { type: 'string', minLength: 1 },
        operation: { enum: ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'] },
        // The API server checks the CRD's schema first, so it never sends an object that fails it.
        object: {
          type: 'object',
          nullable: true,
          required: ['kind', 'spec'],
          properties: { kind: { enum: OWN_KINDS } },
          allOf: OWN_KINDS.map((kind) => ({
            if: { properties: { kind: { const: kind } } },
            // oxlint-disable-next-line unicorn/no-thenable -- a JSON Schema keyword
            then: { properties: { spec: DEFINITIONS[kind].schema.properties.spec } },
          })),
        },
      },
      if: { properties: { operation: { enum: ['CREATE', 'UPDATE'] } } },
      // oxlint-disable-next-line unicorn/no-thenable -- a JSON Schema keyword
      then: { required: ['object'], properties: { object: { type: 'object' } } },
    },
  },
};

/** `onAnswer` gets `unreadable` for a request that is not an AdmissionReview of one of our kinds. */
export function createWebhookApp(
  log: Logger,
  onAnswer: (result: 'allowed' | 'denied' | 'unreadable') => void,
): Express {
  const ajv = new Ajv({ strict: false, validateFormats: false });
  const isReview = ajv.compile<{ request: AdmissionRequest }>(REVIEW_SCHEMA);
  const refuse: ErrorRequestHandler = (error: Error & { status?: number }, _request, response, _next) => {
    log.warn({ cause: error.message }, 'could not review a request');
    onAnswer('unreadable');
    response.status(error.status ?? 500).json({ error: error.message });
  };

  const app = express().disable('x-powered-by').disable('etag');
  app.post(WEBHOOK_PATH, express.json({ limit: MAX_REVIEW }), (request, response) => {
    const body: unknown = request.body;
    if (isReview(body)) {
      const answer = review(body.request);
      onAnswer(answer.allowed ? 'allowed' : 'denied');
      response.json({ ...ENVELOPE, response: answer });
    } else {
      onAnswer('unreadable');
      response.status(400).json({ error: ajv.errorsText(isReview.errors, { dataVar: 'AdmissionReview' }) });
    }
  });
  return app.use(refuse);
}
