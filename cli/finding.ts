/** Something to tell the author of a manifest. */
export interface Finding {
  readonly severity: 'error' | 'warning';
  /** `file:line`, or the file alone. */
  readonly place: string;
  readonly message: string;
}

/** The files do not add up to a set of objects that an API server would store. */
export class UnreadableInput extends Error {
  readonly findings: readonly Finding[];

  constructor(findings: readonly Finding[]) {
    super(findings.map(describeFinding).join('\n'));
    this.findings = findings;
  }
}

/** Keeps text from a file on one line, and unable to steer a terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

/** In the form that editors and CI systems link to the line. */
export function describeFinding({ place, severity, message }: Finding): string {
  return printable(`${place}: ${severity}: ${message}`);
}

export function isError({ severity }: Finding): boolean {
  return severity === 'error';
}
