// What a request's filters would do to it, by their `preview`.
import type { FilterAnswer, PreviewCallbacks, Undecided } from '../filters/filter.ts';
import { FilteredRequest } from '../filters/filtered-request.ts';
import type { ProtectedHeaders } from '../filters/protected-headers.ts';
import type { Step } from '../filters/step.ts';
import { headerValue } from '../http/headers.ts';
import { forwardedHead } from '../requests/forwarding.ts';
import type { LiveRule } from '../requests/live-rule.ts';
import type { Request } from '../routing/request.ts';
import type { FilterReport, ReplyReport } from './explanation.ts';
import type { Generated } from './generated-headers.ts';
import { replyOf } from './results.ts';

/** Knows which headers an undecided filter may set, and which values only stand for those that the proxy generates. */
export class PreviewedRequest extends FilteredRequest {
  readonly #unknown: (ProtectedHeaders | 'any')[];
  readonly #generated: Generated;
  #unknownReads = 0;

  constructor(request: Request, generated: Generated, earlier?: PreviewedRequest) {
    super(request, earlier ? { ...earlier.head } : forwardedHead(request), earlier);
    this.#generated = generated;
    this.#unknown = earlier ? [...earlier.#unknown] : [];
  }

  forget(names: ProtectedHeaders | 'any'): void {
    if (names !== 'any') this.setHeaders(names, []);
    this.#unknown.push(names);
  }

  override header(name: string): string | undefined {
    const value = super.header(name);
    const generated = this.#generated.get(name);
    const isUnknown =
      value === undefined
        ? this.#unknown.some((names) => names === 'any' || names.has(name))
        : generated !== undefined && value.includes(generated);
    if (isUnknown) this.#unknownReads++;
    return value;
  }

  /** Whether `read` asks for a header whose value is not known. */
  isUnknownTo(read: (request: PreviewedRequest) => unknown): boolean {
    const before = this.#unknownReads;
    read(this);
    return this.#unknownReads > before;
  }
}

interface ChainPreview {
  readonly reports: readonly FilterReport[];
  readonly reply: ReplyReport | undefined;
}

export interface RulePreview extends ChainPreview {
  readonly keys: PreviewedRequest;
  /** By backendRef. */
  readonly backendReplies: readonly (ReplyReport | undefined)[];
}

function reportAnswer(answer: FilterAnswer): ReplyReport {
  if ('cause' in answer) return replyOf(answer);
  const location = headerValue(answer.headers, 'location');
  return { status: answer.status, cause: answer.reason, ...(location !== undefined && { location }) };
}

const UNKNOWN_KEY: Undecided = { undecided: 'its key is a header that an earlier filter or the proxy sets' };

async function previewChain(
  steps: readonly Step[],
  request: Request,
  keys: PreviewedRequest,
  listener: string,
): Promise<ChainPreview> {
  const callbacks: PreviewCallbacks = { keys, listener, setHeaders: (names, values) => keys.setHeaders(names, values) };
  const reports: FilterReport[] = [];
  let reply: ReplyReport | undefined;
  for (const { type, routeFilter, filter } of steps) {
    const title = { type, ...(routeFilter !== undefined && { routeFilter }) };
    if (reply) {
      reports.push({ ...title, verdict: 'notReached' });
      continue;
    }
    if (filter.hides) keys.hide(filter.hides);
    let pending: ReturnType<NonNullable<typeof filter.preview>>;
    const isKeyUnknown = keys.isUnknownTo(() => (pending = filter.preview?.(keys.head, request, callbacks)));
    const preview = isKeyUnknown ? UNKNOWN_KEY : await pending;
    if (!preview) reports.push({ ...title, verdict: 'passes' });
    else if ('undecided' in preview) {
      if (preview.sets) keys.forget(preview.sets);
      reports.push({ ...title, verdict: 'undecided', reason: preview.undecided });
    } else reports.push({ ...title, verdict: 'answers', reply: (reply = reportAnswer(preview)) });
  }
  return { reports, reply };
}

export async function previewRule(
  rule: LiveRule,
  request: Request,
  generated: Generated,
  listener: string,
): Promise<RulePreview> {
  const keys = new PreviewedRequest(request, generated);
  const own = await previewChain(rule.filters?.steps ?? [], request, keys, listener);
  const ofBackends = await Promise.all(
    (own.reply ? [] : rule.backends).map(({ filters }) =>
      previewChain(filters?.steps ?? [], request, new PreviewedRequest(request, generated, keys), listener),
    ),
  );
  const later = ofBackends.flatMap(({ reports }, backendRef) => reports.map((report) => ({ ...report, backendRef })));
  return {
    keys,
    reply: own.reply,
    reports: [...own.reports, ...later],
    backendReplies: ofBackends.map(({ reply }) => reply),
  };
}
