import type { Filter as FilterSpec, MirrorFilter } from '../../snapshot/filters.ts';
import type { Headers, RequestHead, ResponseHead } from '../exchange.ts';
import type { Request } from '../routing/request.ts';
import { cors } from './cors.ts';
import type { Filter } from './filter.ts';
import { requestHeaderModifier, responseHeaderModifier } from './header-modifier.ts';
import { redirect } from './redirect.ts';
import { rewrite } from './rewrite.ts';

function compile(spec: Exclude<FilterSpec, MirrorFilter>): Filter {
  switch (spec.type) {
    case 'RequestHeaderModifier':
      return requestHeaderModifier(spec);
    case 'ResponseHeaderModifier':
      return responseHeaderModifier(spec);
    case 'RequestRedirect':
      return redirect(spec);
    case 'URLRewrite':
      return rewrite(spec);
    case 'CORS':
      return cors(spec);
  }
}

/** The filters that act on a message. A mirror is a request of its own, which the pipeline makes. */
export class FilterChain {
  readonly #filters: readonly Filter[];

  /** `undefined` when there is nothing to do. */
  static of(specs: readonly FilterSpec[]): FilterChain | undefined {
    const filters = specs.filter((spec) => spec.type !== 'RequestMirror').map(compile);
    return filters.length > 0 ? new FilterChain(filters) : undefined;
  }

  private constructor(filters: readonly Filter[]) {
    this.#filters = filters;
  }

  answer(request: Request): ResponseHead | undefined {
    for (const filter of this.#filters) {
      const response = filter.answer?.(request);
      if (response) return response;
    }
    return undefined;
  }

  editRequest(head: RequestHead, request: Request): void {
    for (const filter of this.#filters) filter.editRequest?.(head, request);
  }

  editResponse(headers: Headers, request: Request): Headers {
    return this.#filters.reduce((edited, filter) => filter.editResponse?.(edited, request) ?? edited, headers);
  }
}
