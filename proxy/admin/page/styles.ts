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
  --warn-ground: light-dark(#fdf3dc, #352b14);
  --calm: light-dark(#a9c4e6, #35547a);
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, 'Liberation Mono', monospace;
  scroll-padding-top: 6rem;
}
* { box-sizing: border-box; margin: 0; }
[hidden], #explanation:empty, #explanation:empty + #answered, .service p:empty { display: none !important; }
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

input, textarea, select, button {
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
:disabled { opacity: 0.5; cursor: default; }

#top { position: sticky; top: 0; z-index: 1; border-bottom: 1px solid var(--line); background: var(--panel); }
.strip, main { max-width: 90rem; margin-inline: auto; padding: 0.5rem 1.25rem; }
.strip, .toolbar, #pages { display: flex; flex-wrap: wrap; align-items: center; gap: 0.375rem 0.875rem; }
#state, #filter { margin-left: auto; }
#top[data-alarm='bad'] { border-color: var(--bad); box-shadow: 0 1px var(--bad); }
#top[data-alarm='warn'] { border-color: var(--warn); box-shadow: 0 1px var(--warn); }
#pause { min-width: 5rem; }
#outage { padding: 0.5rem 1.25rem; background: var(--bad-ground); color: var(--bad); font-weight: 600; text-align: center; }
#state::before, #verdict::before, td.state::before, .health::before {
  content: '';
  display: inline-block;
  width: 0.5rem;
  height: 0.5rem;
  margin-right: 0.375rem;
  border-radius: 50%;
  background: var(--tone, var(--quiet));
}
[data-tone='good'] { --tone: var(--good); }
[data-tone='live'] { --tone: var(--accent); }
[data-tone='warn'] { --tone: var(--warn); --tint: var(--warn-ground); color: var(--warn); }
[data-tone='bad'] { --tone: var(--bad); --tint: var(--bad-ground); color: var(--bad); font-weight: 600; }
.stale :is(#recent, #replicas, #services) { filter: grayscale(1); }

#problems { max-height: 9rem; margin-top: 0.5rem; padding: 0.5rem 1rem; overflow-y: auto; border: 1px solid var(--warn); border-radius: 8px; background: var(--warn-ground); }
#problems h2 { color: var(--warn); }
#problems ul { padding-left: 1rem; white-space: pre-wrap; }

/* Its height is fixed, so that errors that come and go move nothing below. */
#recent { display: grid; grid-template: 9.875rem 9.875rem / minmax(0, 7fr) minmax(0, 13fr); margin-top: 0.5rem; overflow: hidden; }
#summary { display: flex; flex-direction: column; gap: 0.125rem; padding: 0.625rem 1rem 0.375rem; }
#verdict { font-size: 1.0625rem; line-height: 1.3; font-weight: 600; }
#verdict::before { width: 0.625rem; height: 0.625rem; margin-right: 0.5rem; }
#summary .chart { flex: 1; min-height: 0; margin-top: 0.25rem; }
#axis { display: flex; justify-content: space-between; font-size: 0.6875rem; }
.chart { width: 100%; border-bottom: 1px solid var(--line); forced-color-adjust: none; }
.chart .all { fill: var(--calm); }
.chart .failed { fill: light-dark(#d0342c, #f0655c); }
.scroller { padding: 0 1rem 0.375rem; overflow-y: auto; outline-offset: -2px; }
.scroller thead th { position: sticky; top: 0; padding-top: 0.625rem; background: var(--panel); }
.scroller thead .cause { width: auto; color: var(--ink); font-size: 0.875rem; font-weight: bold; }
.scroller thead th { vertical-align: baseline; }
.scroller:has(td) .none { display: none; }
#held { color: var(--quiet); font-size: 0.75rem; font-weight: normal; }
#errors { border-left: 1px solid var(--line); }
#errors thead .place { width: 29%; }
#errors thead .count { width: 8rem; }
#errors thead .ago, #failures thead .time { width: 5.25rem; }
#errors .count, .ago, .time { text-align: right; }
#failures { grid-column: 1 / -1; border-top: 1px solid var(--line); }
#failures thead .place { width: 21%; }
#failures thead .request { width: 18%; }
#failures thead .id { width: 17.25rem; }
#failures:not(.with-ids) .id { display: none; }
#failures:not(.with-ids) thead .place { width: 40%; }
code, td.request, td.id { font: 0.75rem var(--mono); }
code { white-space: nowrap; }
td.request, td.id { line-height: 1.2rem; }
.owner:has(+ .pod:not(:empty)) { color: var(--quiet); }
.status { display: inline-block; min-width: 2.25rem; padding-inline: 0.25rem; border-radius: 4px; background: var(--tint, var(--track)); font-size: 0.75rem; font-weight: 600; text-align: center; }

#gaps { margin-top: 0.5rem; padding: 0.5rem 1rem; border: 1px solid var(--warn); border-radius: 8px; background: var(--tint); font-weight: 600; }
#replicas { max-height: 13rem; margin-top: 0.75rem; }
#replicas thead :is(.state, .failing) { width: 10%; }
#replicas thead :is(.version, .open, .sent) { width: 7.5%; }
#replicas thead .remarks { width: 35%; }
#replicas :is(.open, .sent, .failing) { text-align: right; }
#replicas .remarks { padding-left: 1rem; white-space: pre-line; }

#recent, #replicas, #explain, #services:not(:empty) { border: 1px solid var(--line); border-radius: 8px; background: var(--panel); }
#answered { display: flex; flex-wrap: wrap; align-items: baseline; justify-content: space-between; column-gap: 1rem; margin-top: 0.25rem; }
#explanation:has(+ #answered [data-tone='warn']) { color: var(--quiet); }
#explain { margin-top: 0.75rem; padding: 0.625rem 1rem 0.875rem; }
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

.service { display: grid; grid-template-columns: 17rem minmax(0, 1fr); gap: 0.375rem 1.75rem; padding: 0.625rem 1rem; }
.service + .service { border-top: 1px solid var(--line); }
.service[data-alarm='bad'] { box-shadow: inset 3px 0 var(--bad); }
.service[data-alarm='warn'] { box-shadow: inset 3px 0 var(--warn); }
.about, .detail, .ports { display: grid; align-content: start; gap: 0.125rem; }
.ports { gap: 0.625rem; }
.recent { display: grid; grid-template-columns: minmax(0, 1fr) 10rem; gap: 1rem; margin-bottom: 0.125rem; }
.recent .chart { height: 1.25rem; }
.causes { display: grid; gap: 0.125rem; padding: 0; list-style: none; }
.split .meter { --colour: var(--accent); }
.split .figure { min-width: 2.25rem; font-weight: 600; }
.policy, .features, .rule, .scope, .baseline, .note { font-size: 0.75rem; }
.meter { display: grid; grid-template-columns: auto 1fr; gap: 0.5rem; font-size: 0.75rem; }
.meter .figure { min-width: 4rem; text-align: left; }
.features, .troubles { display: flex; flex-wrap: wrap; gap: 0.1875rem 0.25rem; margin-block: 0.125rem; }
.feature { padding-inline: 0.375rem; border-radius: 4px; background: var(--track); }
.trouble { padding: 0.0625rem 0.5rem; border-radius: 4px; background: var(--tint); font-size: 0.75rem; font-weight: 600; }

table { width: 100%; border-collapse: collapse; table-layout: fixed; }
th, td { padding: 0.125rem 0.75rem 0.125rem 0; vertical-align: top; font-weight: normal; text-align: left; }
tr > :last-child { padding-right: 0; }
thead th { color: var(--quiet); font-size: 0.75rem; }
thead :is(.in-flight, .requests, .errors) { white-space: nowrap; }
thead .health-title { width: 13%; }
thead .in-flight { width: 8%; }
thead .requests { width: 8.5%; }
thead .errors { width: 7%; }
thead .latency { width: 14.5%; }
thead :is(.traffic, .ring) { width: 10%; padding-left: 0.375rem; }
.port :is(.requests, .errors, .latency) { text-align: right; }
.port:not(.hashed) .ring, .port:not(.shared) .traffic { visibility: hidden; }
table:not(:has(td)) th:not(:first-child) { display: none; }
tbody tr:hover { background: var(--ground); }
.address { display: inline-block; font-size: 0.75rem; }
th .name { margin-right: 0.25rem; }
.note { margin-top: 0.25rem; }
.dns, .pod-causes { font-size: 0.75rem; white-space: pre-line; overflow-wrap: anywhere; }
.fold, #dismiss, .place button { min-height: 1.5rem; padding: 0; border: 0; background: none; color: var(--accent); }
.place button { min-height: 0; text-align: left; white-space: normal; }

.gauge { display: flex; align-items: center; gap: 0.5rem; }
.figure { min-width: 2.125rem; text-align: right; white-space: nowrap; }
.in-flight .figure { min-width: 1.5rem; }
.in-flight, .meter { --colour: var(--load); }
.traffic { --colour: var(--accent); }
.ring { --colour: var(--ring); }
.bar { flex: 1; height: 0.5rem; border-radius: 2px; background: var(--track); overflow: hidden; forced-color-adjust: none; }
.bar::before { content: ''; display: block; width: calc(var(--fill) * 100%); height: 100%; background: var(--tone, var(--colour)); }
.gauge.blank { color: var(--quiet); }
.gauge.blank .bar { display: none; }

@media (max-width: 74rem) {
  .service { grid-template-columns: minmax(0, 1fr); }
  .meter { max-width: 19rem; }
  #failures thead .request { width: 24%; }
  #failures thead .id { width: 9.5rem; }
  #errors code { display: none; }
  #errors thead .place { width: 25%; }
}
@media (max-width: 56rem) {
  .strip, main, #explain, .service { padding-inline: 0.625rem; }
  #replica { order: 1; width: 100%; font-size: 0.75rem; }
  #filter { width: 100%; }
  form { grid-template-columns: 5.5rem 1fr auto; }
  form label:nth-of-type(2) { grid-column: span 2; }
  form label:nth-of-type(3) { grid-column: span 3; }
  form label:nth-of-type(4) { grid-column: span 2; }
  .strip { column-gap: 0.5rem; }
  #pause { min-width: 0; }
  #recent { display: block; }
  #summary { min-height: 9rem; }
  #summary .chart { flex: 1 0 3.5rem; height: 3.5rem; }
  #summary, .scroller, #problems { padding-inline: 0.625rem; }
  .scroller { max-height: 14rem; }
  #errors { border-top: 1px solid var(--line); border-left: 0; }
  .recent { grid-template-columns: minmax(0, 1fr); gap: 0.125rem; }
  table, thead, tbody { display: block; }
  tr { display: grid; grid-template-columns: 1fr 1fr 1fr 1.7fr; padding-top: 0.25rem; }
  tr > :first-child { grid-column: 1 / -1; }
  th, td { width: auto !important; padding: 0 0.5rem 0 0; }
  tbody tr { margin-top: 0.25rem; border-top: 1px solid var(--line); }
  .port :is(.requests, .errors, .latency) { text-align: left; }
  .port tr > :first-child { grid-column: span 3; }
  .port :is(.traffic, .ring) { grid-column: span 2; }
  .port :is(.in-flight .bar, thead .traffic, thead .ring), .port:not(.hashed) .ring, .port:not(.shared) .traffic { display: none; }
  td.traffic .gauge::before { content: 'Share'; color: var(--quiet); font-size: 0.75rem; }
  td.ring .gauge::before { content: 'Ring'; color: var(--quiet); font-size: 0.75rem; }
  .in-flight .figure { text-align: left; }
  .scroller tr { display: flex; flex-wrap: wrap; }
  .scroller thead th:not(.cause), .scroller td:empty { display: none; }
  .scroller thead th { padding-top: 0.25rem; }
  .scroller .cause { flex-basis: 100%; }
  #replicas td[data-label]::before { content: attr(data-label) ' '; color: var(--quiet); }
  #replicas .remarks { flex-basis: 100%; padding-left: 0; }
  .ago, .time { margin-left: auto; color: var(--quiet); }
}
`;
