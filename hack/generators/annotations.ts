// The manual's table of ingress-nginx's annotations.
import { TABLE } from '../../cli/migrate/annotations/table.ts';
import { WORDS } from '../../cli/migrate/report.ts';

export function annotationFiles(): Record<string, string> {
  const sections = Object.entries(WORDS).map(([verdict, words]) => {
    const rows = TABLE.filter((row) => row.verdict === verdict).map(
      ({ names, text }) => `| ${names.map((name) => `\`${name}\``).join(', ')} | ${text} |`,
    );
    return [`## ${words[0]!.toUpperCase()}${words.slice(1)}`, '', '| Annotation | |', '|---|---|', ...rows].join('\n');
  });
  return {
    'docs/migrate-annotations.md': `<!-- Generated from cli/migrate/annotations/table.ts by \`npm run generate\`. Do not edit. -->

# ingress-nginx's annotations

What [\`plimsoll migrate\`](migrate.md) makes of each annotation under \`nginx.ingress.kubernetes.io/\`. A value that cannot be carried
gets a worse verdict than the one here, and the report says why.

${sections.join('\n\n')}
`,
  };
}
