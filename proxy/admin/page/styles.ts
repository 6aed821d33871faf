export const STYLES = `
:root {
  color-scheme: light dark;
  --ground: light-dark(#f4f6f8, #0f1419);
  --panel: light-dark(#ffffff, #171d24);
  --line: light-dark(#dfe4ea, #29323c);
  --edge: light-dark(#858f9b, #66727f);
  --track: light-dark(#e9edf1, #252e38);
  --ink: light-dark(#1a232d, #e1e7ed);
  --quiet: light-dark(#586472, #9aa7b4);
  --accent: light-dark(#2468bd, #6aa7ee);
  --load: light-dark(#1a8a8f, #43b8b8);
  --ring: light-dark(#8471c9, #a596e0);
  --good: light-dark(#25874b, #4fbb78);
  --warn: light-dark(#8f5c00, #e3b04b);
  --bad: light-dark(#b92323, #ff8f87);
  --bad-ground: light-dark(#fdecea, #3a1e1f);
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, 'Liberation Mono', monospace;
  scroll-padding-top: 6rem;
}
* { box-sizing: border-box; margin: 0; }
[hidden], #explanation:empty, #explanation:empty + #dismiss, .service p:empty { display: none !important; }
body {
  background: var(--ground);
  color: var(--ink);
  font: 0.8125rem/1.45 -apple-system, 'Segoe UI', Roboto, 'Liberation Sans', system-ui, sans-serif;
  font-variant-numeric: tabular-nums;
  overflow-wrap: anywhere;
}
h1 { display: flex; align-items: center; gap: 0.5rem; font-size: 1rem; }
h2, h3 { font-size: 0.875rem; }
h2 .quiet { margin-left: 0.5rem; font-size: 0.8125rem; }
.quiet { color: var(--quiet); font-weight: normal; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }

input, textarea, button {
  min-height: 1.875rem;
  padding: 0.25rem 0.5rem;
  border: 1px solid var(--edge);
  border-radius: 5px;
  background: var(--panel);
  color: var(--ink);
  font: inherit;
}
::placeholder { color: var(--quiet); }
button { padding-inline: 0.75rem; cursor: pointer; white-space: nowrap; }
button:disabled { opacity: 0.5; cursor: default; }

#top { position: sticky; top: 0; z-index: 1; border-bottom: 1px solid var(--line); background: var(--panel); }
.strip, main { max-width: 90rem; margin-inline: auto; padding: 0.5rem 1.25rem; }
.strip, .toolbar, #pages { display: flex; flex-wrap: wrap; align-items: center; gap: 0.375rem 0.875rem; }
#state, #filter { margin-left: auto; }
#pause { min-width: 5rem; }
#outage { padding: 0.5rem 1.25rem; background: var(--bad-ground); color: var(--bad); font-weight: 600; text-align: center; }
#state::before, .health::before {
  content: '';
  display: inline-block;
  width: 0.5rem;
  height: 0.5rem;
  margin-right: 0.375rem;
  border-radius: 50%;
  background: var(--tone, var(--quiet));
}
[data-tone='good'] { --tone: var(--good); }
[data-tone='warn'] { --tone: var(--warn); color: var(--warn); }
[data-tone='bad'] { --tone: var(--bad); color: var(--bad); font-weight: 600; }
.stale #services { filter: grayscale(1); }

#explain, #services:not(:empty) { border: 1px solid var(--line); border-radius: 8px; background: var(--panel); }
#explain { margin-top: 0.5rem; padding: 0.625rem 1rem 0.875rem; }
form { display: grid; grid-template-columns: 5.5rem 3fr 2fr 9rem auto; gap: 0.5rem; align-items: start; margin-top: 0.375rem; }
label { display: grid; gap: 0.125rem; color: var(--quiet); font-size: 0.75rem; }
label > * { width: 100%; padding-block: 0.3125rem; font-family: var(--mono); }
textarea { field-sizing: content; resize: vertical; }
form button { margin-top: 1.2125rem; border-color: var(--accent); background: var(--accent); color: var(--panel); font-weight: 600; }
#explanation { margin-top: 0.75rem; padding: 0.625rem 0.75rem; border-radius: 5px; background: var(--ground); font: 0.75rem/1.5 var(--mono); white-space: pre-wrap; }

.toolbar { margin: 1rem 0 0.5rem; }
#filter { width: min(21rem, 100%); }
#nothing:not(:empty) { padding: 2.5rem 0; text-align: center; }
#pages { justify-content: center; margin-top: 0.75rem; }
#legend { margin-block: 0.625rem; font-size: 0.75rem; }

.service { display: grid; grid-template-columns: 19rem minmax(0, 1fr); gap: 0.375rem 2rem; padding: 0.625rem 1rem; }
.service + .service { border-top: 1px solid var(--line); }
.service:has(.trouble) { box-shadow: inset 3px 0 var(--bad); }
.about, .ports { display: grid; align-content: start; gap: 0.125rem; }
.ports { gap: 0.625rem; }
.policy, .features, .scope, .baseline, .note { font-size: 0.75rem; }
.meter { display: grid; grid-template-columns: auto 1fr; gap: 0.5rem; font-size: 0.75rem; }
.meter .figure { min-width: 4rem; text-align: left; }
.features, .troubles { display: flex; flex-wrap: wrap; gap: 0.1875rem 0.25rem; margin-block: 0.125rem; }
.feature { padding-inline: 0.375rem; border-radius: 4px; background: var(--track); }
.trouble { padding: 0.0625rem 0.5rem; border-radius: 4px; background: var(--bad-ground); color: var(--bad); font-size: 0.75rem; font-weight: 600; }

table { width: 100%; border-collapse: collapse; table-layout: fixed; }
th, td { padding: 0.125rem 1rem 0.125rem 0; font-weight: normal; text-align: left; }
tr > :last-child { padding-right: 0; }
thead th { width: 15%; color: var(--quiet); font-size: 0.75rem; }
thead .heading { width: 40%; }
table:not(:has(td)) th:not(.heading) { display: none; }
tbody tr:hover { background: var(--ground); }
.address { display: inline-block; font-size: 0.75rem; }
th .name { margin-right: 0.25rem; }
.note { margin-top: 0.25rem; }
.dns { font-size: 0.75rem; white-space: pre-line; overflow-wrap: anywhere; }
.fold, #dismiss { min-height: 1.5rem; padding: 0; border: 0; color: var(--accent); }

.gauge { display: flex; align-items: center; gap: 0.5rem; }
.figure { min-width: 2.75rem; text-align: right; white-space: nowrap; }
.in-flight .figure { min-width: 1.5rem; }
.in-flight, .meter { --colour: var(--load); }
.traffic { --colour: var(--accent); }
.ring { --colour: var(--ring); }
.bar { flex: 1; height: 0.5rem; border-radius: 2px; background: var(--track); overflow: hidden; forced-color-adjust: none; }
.bar::before { content: ''; display: block; width: calc(var(--fill) * 100%); height: 100%; background: var(--tone, var(--colour)); }
.gauge.blank { color: var(--quiet); }
.gauge.blank .bar { display: none; }

@media (max-width: 66rem) {
  .service { grid-template-columns: minmax(0, 1fr); }
  .meter { max-width: 19rem; }
}
@media (max-width: 42rem) {
  .strip, main, #explain, .service { padding-inline: 0.625rem; }
  #replica { order: 1; width: 100%; font-size: 0.75rem; }
  #filter { width: 100%; }
  form { grid-template-columns: 5.5rem 1fr auto; }
  form label:nth-of-type(2) { grid-column: span 2; }
  form label:nth-of-type(3) { grid-column: span 3; }
  form label:nth-of-type(4) { grid-column: span 2; }
  table, thead, tbody { display: block; }
  tr { display: grid; grid-template-columns: 7rem 1fr 1.4fr 1fr; padding-top: 0.25rem; }
  tr > :first-child { grid-column: 1 / -1; }
  th, td, thead th, thead .heading { width: auto; padding: 0 0.625rem 0 0; }
  tbody tr { margin-top: 0.25rem; border-top: 1px solid var(--line); }
  td .gauge { display: grid; gap: 0.125rem; }
  td .figure, .in-flight .figure { min-width: 0; text-align: left; }
}
`;
