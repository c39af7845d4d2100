/** The report's CSS. It is kept as text, because the HTML file embeds it and names its hash in a content policy. */

/** The HTML file's frame, with the colours that the console has in its own theme. Print takes the light theme. */
export const PAGE_STYLE = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f5f6f8, #0e1319); --card: light-dark(#fff, #171e27); --sunken: light-dark(#eef1f5, #242e3a);
  --ink: light-dark(#17202b, #e7ecf2); --quiet: light-dark(#5a6573, #9ba7b6); --line: light-dark(#e0e4ea, #2a3441);
  --accent: light-dark(#0065a0, #7cc6ee); --radius: 12px;
}
* { box-sizing: border-box; }
body {
  max-width: 72rem; margin: 0 auto; padding: 2.5rem 1.5rem 4rem; background: var(--page); color: var(--ink);
  font: 0.9375rem/1.5 Inter, system-ui, sans-serif; overflow-wrap: break-word;
}
h1, h2, h3, p, dl, dd, ul, ol { margin: 0; padding: 0; }
h1 { font-size: 1.875rem; line-height: 1.2; letter-spacing: -0.02em; }
h2 { font-size: 1.125rem; letter-spacing: -0.01em; }
b { font-weight: 600; }
code { font: 0.9em ui-monospace, Menlo, Consolas, monospace; font-weight: inherit; }
bdi { white-space: pre-wrap; }
bdi[title] { text-decoration: underline dotted var(--quiet); cursor: help; }
mark { background: light-dark(#ffe9a8, #5c4708); color: var(--ink); border-radius: 3px; unicode-bidi: isolate; direction: ltr; }
a { color: var(--accent); }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
.unseen { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
.brand { margin-bottom: 0.4rem; color: var(--accent); font-size: 0.75rem; font-weight: 700; letter-spacing: 0.12em; text-transform: uppercase; }
h1, .facts { overflow-wrap: anywhere; }
.facts { display: flex; flex-wrap: wrap; gap: 0.25rem 1.75rem; margin-top: 0.75rem; font-size: 0.875rem; }
.facts div { display: flex; gap: 0.5rem; }
.facts dt { flex: none; color: var(--quiet); }
main { display: grid; grid-template-columns: minmax(0, 1fr); gap: 1rem; margin-top: 1.5rem; padding-top: 1.5rem; border-top: 1px solid var(--line); }
.headline { font-size: 1.375rem; font-weight: 600; line-height: 1.3; letter-spacing: -0.015em; }
.note { padding: 0.7rem 1rem; background: var(--card); border: 1px solid var(--line); border-left: 4px solid var(--held); border-radius: 6px; }
.note.failed { border-left-color: var(--blocked); }
.note.passed { border-left-color: var(--allowed); }
.note ul { padding-left: 1.2rem; }
nav { display: flex; flex-wrap: wrap; gap: 0.4rem 1.4rem; padding: 0.25rem; font-size: 0.875rem; }
nav a:not(:hover) { text-decoration: none; }
@media screen and (max-width: 46rem) {
  body { padding: 1.5rem 0.75rem 2rem; }
  h1 { font-size: 1.5rem; }
  .headline { font-size: 1.1875rem; }
}
@page { margin: 14mm; }
@media print {
  :root { color-scheme: light; --page: #fff; font-size: 12px; print-color-adjust: exact; }
  body { max-width: none; padding: 0; }
  main, main .replay-report, main .replay-report > .pair { display: block; }
  main > *, .replay-report > *, .pair > .card { margin-bottom: 1rem; }
  nav, #time details:not([open]) { display: none; }
  main .replay-report .scroll { overflow: visible; }
  tr, .story, .tiles, section:not(#samples) { break-inside: avoid; }
  h2, .lead, summary { break-after: avoid; }
}
`;

/** The style of `ReportSections`. The hues are from Okabe and Ito's palette for colour-blind readers. */
export const REPORT_STYLE = `
.replay-report, .note {
  --blocked: light-dark(#c94f00, #e8691b); --held: light-dark(#f0b030, #f5c451); --allowed: light-dark(#0072b2, #2a8fd0);
  --warned: light-dark(#cc79a7, #d98cb7); --unwarned: light-dark(#7cc6ee, #a5daf6); --unchanged: light-dark(#b6c0cc, #647387);
}
.replay-report {
  display: grid; grid-template-columns: minmax(0, 1fr); gap: 1rem;
  i, .quiet, .lead, .time, dt { color: var(--quiet); }
  bdi { overflow-wrap: anywhere; }
  .capital, thead .noun { text-transform: capitalize; }
  .time, .number { font-variant-numeric: tabular-nums; }
  .time { white-space: nowrap; }
  .number { text-align: right; }
  .card { min-width: 0; padding: 1.25rem 1.5rem; background: var(--card); border: 1px solid var(--line); border-radius: var(--radius); }
  .lead { margin: 0.15rem 0 1rem; font-size: 0.875rem; }
  .lead:last-child { margin-bottom: 0; }
  .pair { display: grid; align-items: start; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 1rem; }
  .card .pair { gap: 1rem 3rem; align-items: center; }
  .tiles { display: flex; flex-wrap: wrap; gap: 0.75rem; font-size: 0.8125rem; }
  .tiles .card { flex: 1 1 8.5rem; min-width: max-content; padding: 0.9rem 1rem; }
  .tiles .approvals { flex: 2 1 12rem; min-width: 0; }
  .tiles dt { color: var(--ink); font-weight: 500; }
  .big { font-size: 1.875rem; font-weight: 650; line-height: 1.35; letter-spacing: -0.02em; }
  .big.quiet, .big .quiet { font-weight: 400; }
  .chip { padding: 0.1rem 0.45rem; border-radius: 5px; background: var(--sunken); font-size: 0.75rem; box-decoration-break: clone; }

  .newly_blocked, .block { fill: var(--blocked); }
  .newly_held, .require_approval { fill: url(#held); }
  .newly_allowed { fill: var(--allowed); }
  .newly_warned, .warn { fill: url(#warned); }
  .no_longer_warned { fill: url(#unwarned); }
  .allow { fill: var(--unchanged); }
  .held-ground { fill: var(--held); }
  .warned-ground { fill: var(--warned); }
  .unwarned-ground { fill: var(--unwarned); }
  .texture { fill: #0006; }
  .swatch { width: 12px; height: 12px; margin-right: 0.4rem; vertical-align: -1px; }
  .legend { display: flex; flex-wrap: wrap; gap: 0.25rem 1.25rem; margin-bottom: 0.75rem; font-size: 0.8125rem; }
  .plot { display: block; width: calc(100% - 2.5rem); margin-left: 2.5rem; overflow: visible; }
  .plot line { stroke: var(--line); }
  .plot .tick { stroke: var(--quiet); }
  .plot text { fill: var(--quiet); font-size: 12px; }
  .plot g:hover rect { opacity: 0.75; }
  .axis-name { margin: 0.5rem 0 0 2.5rem; color: var(--quiet); font-size: 0.8125rem; }
  .bar { display: block; width: 100%; height: 14px; }
  .sides { display: grid; grid-template-columns: auto minmax(0, 1fr); gap: 0.35rem 1rem; align-items: center; font-size: 0.875rem; }
  .sides + .sides { margin-top: 1rem; }
  .sides p { grid-column: 1 / -1; font-size: 0.75rem; }
  .sides .bar { height: 22px; }

  .scroll { position: relative; overflow-x: auto; }
  table { width: 100%; border-collapse: collapse; font-size: 0.875rem; }
  th, td { padding: 0.5rem 0.6rem; border-bottom: 1px solid var(--line); font-weight: 400; text-align: left; }
  tr > :first-child { padding-left: 0; }
  tr > :last-child { padding-right: 0; }
  tbody tr:last-child > * { border-bottom: 0; }
  thead th { color: var(--quiet); font-size: 0.75rem; font-weight: 500; vertical-align: bottom; }
  .noun ~ .number { width: 8%; white-space: normal; }
  .noun ~ th .swatch { display: block; margin: 0 0 0.25rem auto; }
  .narrow { display: none; }
  .bars { width: 24%; min-width: 7rem; }
  .bars div { display: grid; grid-template-columns: minmax(2.75rem, auto) minmax(0, 1fr); gap: 0.5rem; align-items: center; }
  details, .sample { margin-top: 0.6rem; }
  summary { padding: 0.25rem 0; color: var(--accent); font-size: 0.875rem; cursor: pointer; }
  .unknown { display: grid; grid-template-columns: 4.5rem minmax(0, 1fr); gap: 1rem; padding: 0.5rem 0; border-top: 1px solid var(--line); font-size: 0.875rem; }

  .sample { border: 1px solid var(--line); border-radius: 8px; font-size: 0.875rem; }
  .sample header { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0.25rem 1rem; padding: 0.6rem 1rem; }
  h3 { font-size: inherit; font-weight: 600; }
  .story { padding: 1rem 1rem 1rem 1.25rem; border-top: 1px solid var(--line); list-style: none; }
  .story li { position: relative; display: grid; grid-template-columns: 10rem minmax(0, 1fr); gap: 0 0.75rem; padding: 0 0 0.75rem 1.25rem; border-left: 2px solid var(--line); }
  .story li::before { content: ""; position: absolute; top: 4px; left: -7px; width: 12px; height: 12px; border: 2px solid var(--quiet); border-radius: 50%; background: var(--card); box-sizing: border-box; }
  .story .cause::before { background: var(--quiet); }
  .story .call { padding-bottom: 0; border-left-color: transparent; }
  .story .call::before { border-color: var(--ink); border-radius: 2px; background: var(--ink); transform: rotate(45deg); }
  .story dl { display: grid; grid-template-columns: auto minmax(0, 1fr); gap: 0.15rem 0.75rem; margin: 0.35rem 0; }

  @media screen and (max-width: 46rem) {
    .card { padding: 1rem; }
    .pair, .story li { grid-template-columns: minmax(0, 1fr); }
    .unknown { grid-template-columns: 3rem minmax(0, 1fr); }
    .minor, .noun ~ .number:not(:last-child) { display: none; }
    .narrow { display: block; }
  }
}
`;
