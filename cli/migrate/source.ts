import type { Path } from '../../crds/validate.ts';
import { DNS_NAME } from '../manifests/admission.ts';
import { otherVerdict, PREFIX } from './annotations/other.ts';
import { rowOf } from './annotations/table.ts';
import type { Ingress } from './ingress.ts';
import type { Named } from './output.ts';
import type { Entry, Report, Verdict } from './report.ts';

/** An annotation, or the key of the controller's ConfigMap that is its default. */
export interface Setting {
  readonly value: string;
  readonly entry: Entry;
}

const BY_CONFIG_MAP = "A setting in the controller's ConfigMap is not carried.";

/** As Go's `strconv.ParseBool`. */
export function booleanOf(text: string | undefined): boolean | undefined {
  if (/^(1|t|T|true|TRUE|True)$/.test(text ?? '')) return true;
  return /^(0|f|F|false|FALSE|False)$/.test(text ?? '') ? false : undefined;
}

export function listOf(text = ''): string[] {
  return [...new Set(text.split(',').map((item) => item.trim()))].filter(Boolean);
}

/**
 * An Ingress, with what becomes of its annotations. Reading one gives it the verdict in the table, and the reader
 * can make that worse. Those of ingress-nginx go by their names without the prefix.
 */
export class Source {
  readonly ingress: Ingress;
  readonly isCanary: boolean;
  /** Some of its protection is not carried. */
  isClosed = false;
  readonly #report: Report;
  readonly #own = new Map<string, Setting>();
  readonly #defaults: ReadonlyMap<string, Setting>;

  constructor(ingress: Ingress, defaults: ReadonlyMap<string, Setting>, report: Report) {
    this.ingress = ingress;
    this.#report = report;
    this.#defaults = defaults;
    report.add(ingress);
    for (const [key, value] of Object.entries(ingress.annotations)) {
      const entry = report.entry(ingress, ['metadata', 'annotations', key], key);
      // One with no prefix at all must not pass for ingress-nginx's.
      const name = key.startsWith(PREFIX) ? key.slice(PREFIX.length) : key.includes('/') ? key : `/${key}`;
      this.#own.set(name, { value: value.trim(), entry });
    }
    this.isCanary = this.flag('canary') === true;
    for (const [name, { value }] of this.#own) this.#judge(name, value);
    if (defaults.has('configmap/closed') && !this.isCanary) this.mark(['metadata'], 'closes', BY_CONFIG_MAP);
  }

  /** Gives its verdict to an annotation that needs no reader. */
  #judge(name: string, value: string): void {
    const row = rowOf(name);
    if (row?.isRead) return;
    const { verdict, text } = row ?? otherVerdict(name, value, this.#own.has(`${name.split('/')[1]}`));
    const isOff = row && (verdict === 'lost' || verdict === 'closes') && /^(false|off|)$/i.test(value);
    if (isOff) this.mark(name, 'carried', 'It is off.');
    else if (!this.isCanary || !row) this.mark(name, verdict, text);
  }

  names(): string[] {
    return [...this.#own.keys()];
  }

  /** Reads it without a verdict. An empty one is absent. */
  peek(name: string): string | undefined {
    return (this.#own.get(name) ?? this.#defaults.get(name))?.value || undefined;
  }

  has(name: string): boolean {
    return this.#own.has(name) || this.#defaults.has(name);
  }

  text(name: string): string | undefined {
    const value = this.peek(name);
    const row = rowOf(name);
    if (value !== undefined && row) this.mark(name, row.verdict, row.text);
    return value;
  }

  flag(name: string): boolean | undefined {
    const text = this.text(name);
    const value = booleanOf(text);
    if (text !== undefined && value === undefined) this.mark(name, 'lost', 'Write "true" or "false".');
    return value;
  }

  number(name: string, ifInvalid: Verdict = 'lost'): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    if (/^\+?\d{1,9}$/.test(text)) return Number(text);
    this.mark(name, ifInvalid, 'It is not a whole number, so ingress-nginx does not use it either; correct it.');
    return undefined;
  }

  /** For `name` or `namespace/name`. */
  reference(name: string): Named | undefined {
    const parts = this.text(name)?.split('/') ?? [];
    if (parts.length === 1) parts.unshift(this.ingress.namespace);
    const isValid = parts.length === 2 && parts.every((part) => DNS_NAME.test(part));
    return isValid ? { namespace: parts[0]!, name: parts[1]! } : undefined;
  }

  /** `at` is an annotation's name, or the path of a field. Returns nothing, so that a reader can give up with it. */
  mark(at: string | Path, verdict: Verdict, text: string): undefined {
    if (verdict === 'closes') this.isClosed = true;
    if (typeof at === 'string') {
      (this.#own.get(at) ?? this.#defaults.get(at))?.entry.mark(verdict, text);
      if (verdict === 'closes' && !this.#own.has(at))
        this.mark(['metadata'], verdict, this.#defaults.has(at) ? BY_CONFIG_MAP : text);
    } else this.#report.entry(this.ingress, at).mark(verdict, text);
    return undefined;
  }

  /** Gives a verdict to the annotations that nothing has read. */
  finish(): void {
    const text = this.isCanary
      ? "ingress-nginx ignores it on a canary, which takes its main Ingress's settings."
      : 'It has no effect here, in ingress-nginx either.';
    for (const { entry } of this.#own.values()) if (!entry.verdict) entry.mark('carried', text);
  }
}
