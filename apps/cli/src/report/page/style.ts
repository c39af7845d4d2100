/** The hues are from Okabe and Ito's palette for colour-blind readers. Print always takes the light theme. */
export const STYLE = `
:root {
  color-scheme: light;
  --page: #f5f6f8; --card: #fff; --ink: #17202b; --quiet: #5a6573; --line: #e0e4ea; --chip: #eef1f5;
  --link: #0065a0; --mark: #ffe9a8; --texture: #0006;
  --blocked: #c94f00; --held: #f0b030; --allowed: #0072b2; --warned: #cc79a7; --unwarned: #7cc6ee; --plain: #b6c0cc;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    color-scheme: dark;
    --page: #0e1319; --card: #171e27; --ink: #e7ecf2; --quiet: #9ba7b6; --line: #2a3441; --chip: #242e3a;
    --link: #7cc6ee; --mark: #5c4708;
    --blocked: #e8691b; --held: #f5c451; --allowed: #2a8fd0; --warned: #d98cb7; --unwarned: #a5daf6; --plain: #647387;
  }
}
* { box-sizing: border-box; }
body {
  max-width: 72rem; margin: 0 auto; padding: 2.5rem 1.5rem 4rem; background: var(--page); color: var(--ink);
  font: 0.9375rem/1.5 Inter, system-ui, sans-serif; overflow-wrap: break-word;
}
h1, h2, p, dl, dd, ul, ol { margin: 0; padding: 0; }
h1 { font-size: 1.875rem; line-height: 1.2; letter-spacing: -0.02em; }
h2 { font-size: 1.125rem; letter-spacing: -0.01em; }
b { font-weight: 600; }
code { font: 0.9em ui-monospace, Menlo, Consolas, monospace; font-weight: inherit; }
bdi { white-space: pre-wrap; overflow-wrap: anywhere; }
bdi[title] { text-decoration: underline dotted var(--quiet); cursor: help; }
mark { background: var(--mark); color: var(--ink); border-radius: 3px; unicode-bidi: isolate; direction: ltr; }
a, summary { color: var(--link); }
:focus-visible { outline: 2px solid var(--link); outline-offset: 2px; }
i, .quiet, .lead, .time, dt { color: var(--quiet); }
.unseen { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
.capital { text-transform: capitalize; }
.time, .number { font-variant-numeric: tabular-nums; }
.time { white-space: nowrap; }
.number { text-align: right; }

.brand { margin-bottom: 0.4rem; color: var(--link); font-size: 0.75rem; font-weight: 700; letter-spacing: 0.12em; text-transform: uppercase; }
.facts { display: flex; flex-wrap: wrap; gap: 0.25rem 1.75rem; margin-top: 0.75rem; font-size: 0.875rem; }
.facts div { display: flex; gap: 0.5rem; }
.facts dt { flex: none; }
main { display: grid; grid-template-columns: minmax(0, 1fr); gap: 1rem; margin-top: 1.5rem; padding-top: 1.5rem; border-top: 1px solid var(--line); }
.headline { font-size: 1.375rem; font-weight: 600; line-height: 1.3; letter-spacing: -0.015em; }
.card, .note { background: var(--card); border: 1px solid var(--line); border-radius: 12px; }
.card { min-width: 0; padding: 1.25rem 1.5rem; }
.note { padding: 0.7rem 1rem; border-left: 4px solid var(--held); border-radius: 6px; }
.note.failed { border-left-color: var(--blocked); }
.note.passed { border-left-color: var(--allowed); }
.note ul { padding-left: 1.2rem; }
.lead { margin: 0.15rem 0 1rem; font-size: 0.875rem; }
.lead:last-child { margin-bottom: 0; }
nav { display: flex; flex-wrap: wrap; gap: 0.4rem 1.4rem; padding: 0.25rem; font-size: 0.875rem; }
nav a:not(:hover) { text-decoration: none; }
.pair { display: grid; align-items: start; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 1rem; }
.card .pair { gap: 1rem 3rem; align-items: center; }
.tiles { display: flex; flex-wrap: wrap; gap: 0.75rem; font-size: 0.8125rem; }
.tiles .card { flex: 1 1 8.5rem; min-width: max-content; padding: 0.9rem 1rem; }
.tiles .approvals { flex: 2 1 12rem; min-width: 0; }
.tiles dt { color: var(--ink); font-weight: 500; }
.big { font-size: 1.875rem; font-weight: 650; line-height: 1.35; letter-spacing: -0.02em; }
.big.quiet, .big .quiet { font-weight: 400; }
.chip { padding: 0.1rem 0.45rem; border-radius: 5px; background: var(--chip); font-size: 0.75rem; box-decoration-break: clone; }

.newly_blocked, .block { fill: var(--blocked); }
.newly_held, .require_approval { fill: url(#held); }
.newly_allowed { fill: var(--allowed); }
.newly_warned, .warn { fill: url(#warned); }
.no_longer_warned { fill: url(#unwarned); }
.allow { fill: var(--plain); }
.held-ground { fill: var(--held); }
.warned-ground { fill: var(--warned); }
.unwarned-ground { fill: var(--unwarned); }
.texture { fill: var(--texture); }
.swatch { width: 12px; height: 12px; margin-right: 0.4rem; vertical-align: -1px; }
.legend { display: flex; flex-wrap: wrap; gap: 0.25rem 1.25rem; margin-bottom: 0.75rem; list-style: none; font-size: 0.8125rem; }
.plot { display: block; width: calc(100% - 2.5rem); margin-left: 2.5rem; overflow: visible; }
.plot line { stroke: var(--line); }
.plot g line { stroke: var(--quiet); }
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
.breakdown thead .number { width: 8%; }
.breakdown thead .swatch { display: block; margin: 0.25rem 0 0 auto; }
.narrow { display: none; }
.bars { width: 24%; min-width: 7rem; }
.bars div { display: grid; grid-template-columns: minmax(2.75rem, auto) minmax(0, 1fr); gap: 0.5rem; align-items: center; }
details { margin-top: 0.6rem; }
summary { padding: 0.25rem 0; font-size: 0.875rem; cursor: pointer; }
.names, .unknowns, .story { list-style: none; }
.names li, .unknowns li { padding: 0.5rem 0; border-top: 1px solid var(--line); font-size: 0.875rem; }
.unknowns li { display: grid; grid-template-columns: 4.5rem minmax(0, 1fr); gap: 1rem; }

.sample { border: 1px solid var(--line); border-radius: 8px; }
.sample summary { padding: 0.6rem 1rem; color: var(--ink); }
.sample summary code { font-weight: 600; }
.badge { display: inline-block; margin: 0 0.5rem; }
.story { padding: 1rem 1rem 1rem 1.25rem; border-top: 1px solid var(--line); font-size: 0.875rem; }
.story li { position: relative; display: grid; grid-template-columns: 10rem minmax(0, 1fr); gap: 0 0.75rem; padding: 0 0 0.75rem 1.25rem; border-left: 2px solid var(--line); }
.story li::before { content: ""; position: absolute; top: 4px; left: -7px; width: 12px; height: 12px; border: 2px solid var(--quiet); border-radius: 50%; background: var(--card); box-sizing: border-box; }
.story .cause::before { background: var(--quiet); }
.story .call { padding-bottom: 0; border-left-color: transparent; }
.story .call::before { border-color: var(--ink); border-radius: 2px; background: var(--ink); transform: rotate(45deg); }
.story dl { display: grid; grid-template-columns: auto minmax(0, 1fr); gap: 0.15rem 0.75rem; margin: 0.35rem 0; }

@media screen and (max-width: 46rem) {
  body { padding: 1.5rem 0.75rem 2rem; }
  h1 { font-size: 1.5rem; }
  .headline { font-size: 1.1875rem; }
  .card { padding: 1rem; }
  .pair, .story li { grid-template-columns: minmax(0, 1fr); }
  .unknowns li { grid-template-columns: 3rem minmax(0, 1fr); }
  .minor, .breakdown .number:not(:last-child) { display: none; }
  .narrow { display: block; }
}
@page { margin: 14mm; }
@media print {
  :root { --page: #fff; font-size: 12px; print-color-adjust: exact; }
  body { max-width: none; padding: 0; }
  main, .pair:has(> .card) { display: block; }
  main > *, .pair > .card { margin-bottom: 1rem; }
  nav, #time details:not([open]) { display: none; }
  .scroll { overflow: visible; }
  tr, .story, .tiles, section:not(#samples) { break-inside: avoid; }
  h2, .lead, summary { break-after: avoid; }
}
`;
