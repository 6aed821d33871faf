import { fieldPath, type Path } from '../../crds/validate.ts';
import { printable } from '../../platform/printable.ts';
import type { Manifest } from '../manifests/manifest.ts';

/** From best to worst. With `differs` nobody needs to act. With `closes`, the rules answer 403 until somebody does. */
const VERDICTS = ['carried', 'differs', 'lost', 'closes'] as const;
export type Verdict = (typeof VERDICTS)[number];

export const WORDS: Readonly<Record<Verdict, string>> = {
  carried: 'carried',
  differs: 'carried with a difference',
  lost: 'not carried',
  closes: 'not carried, closed',
};

export interface Subject {
  readonly title: string;
  readonly locate: Manifest['locate'];
}

/** What became of one annotation or field. Of several verdicts, the worst stands. */
export class Entry {
  verdict: Verdict | undefined;
  readonly texts = new Set<string>();

  mark(verdict: Verdict, text: string): void {
    const change = VERDICTS.indexOf(verdict) - (this.verdict ? VERDICTS.indexOf(this.verdict) : -1);
    if (change < 0) return;
    if (change > 0) this.texts.clear();
    this.verdict = verdict;
    this.texts.add(text);
  }
}

interface Placed {
  readonly path: Path;
  readonly entry: Entry;
}

function hasVerdict(entries: ReadonlyMap<string, Placed>, ...verdicts: Verdict[]): boolean {
  return [...entries.values()].some(({ entry }) => entry.verdict && verdicts.includes(entry.verdict));
}

export class Report {
  readonly #subjects = new Map<Subject, Map<string, Placed>>();
  readonly #notes = new Set<string>();
  readonly #skipped: string[] = [];

  /** Counts a subject, even if there is nothing to say of it. */
  add(subject: Subject): Map<string, Placed> {
    if (!this.#subjects.has(subject)) this.#subjects.set(subject, new Map());
    return this.#subjects.get(subject)!;
  }

  entry(subject: Subject, path: Path, label = fieldPath(path)): Entry {
    const entries = this.add(subject);
    if (!entries.has(label)) entries.set(label, { path, entry: new Entry() });
    return entries.get(label)!.entry;
  }

  /** For what holds for the whole migration. It is printed once. */
  note(text: string): void {
    this.#notes.add(text);
  }

  skip({ title, locate }: Subject, reason: string): void {
    this.#skipped.push(`${locate([])}: skipped: ${title}: ${reason}`);
  }

  get needsPerson(): boolean {
    return [...this.#subjects.values()].some((entries) => hasVerdict(entries, 'lost', 'closes'));
  }

  #summary(): string {
    const all = [...this.#subjects].filter(([{ title }]) => title.startsWith('Ingress ')).map(([, entries]) => entries);
    const count = (...verdicts: Verdict[]): number => all.filter((entries) => hasVerdict(entries, ...verdicts)).length;
    const open = count('lost', 'closes');
    const total = `${all.length} Ingress${all.length === 1 ? '' : 'es'}`;
    return `${total}: ${all.length - open} ready, ${open} for a person to finish, ${count('closes')} of those closed`;
  }

  lines(): string[] {
    const subjects = [...this.#subjects].toSorted(([a], [b]) => (a.title < b.title ? -1 : 1));
    const verdicts = subjects.flatMap(([{ title, locate }, entries]) =>
      [...entries].map(([label, { path, entry }]) => {
        const text = [...entry.texts].join(' ');
        return `${locate(path)}: ${WORDS[entry.verdict!]}: ${title}: ${label}: ${text}`;
      }),
    );
    const notes = [...this.#notes].map((text) => `note: ${text}`);
    return [...verdicts, ...this.#skipped, ...notes, this.#summary()].map(printable);
  }
}
