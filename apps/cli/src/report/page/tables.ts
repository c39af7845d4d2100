/** Rules, agents and tools. A long list opens on its top rows, and has an end, so that the page stays light. */
import type { Change, Report } from "@headgate/replay";
import {
  BREAKDOWN_LEADS,
  type Breakdown,
  CHANGE_LABELS,
  counted,
  figure,
  type Row,
  restOf,
} from "@headgate/replay/wording";
import { html } from "hono/html";
import { bar, changeParts, spoken } from "./charts.ts";
import { chips, countCell, type Markup, name, numberHeading, section, table, via } from "./markup.ts";

const TOP_ROWS = 10;
const ROWS_MAX = 300;

export function breakdownSection({ noun, callsLabel, rows }: Breakdown, changes: readonly Change[]): Markup {
  const id = `by-${noun}`;
  if (rows.length === 0) return section(id, `By ${noun}`, `No ${noun} had a part in any call.`, html``);
  const peak = rows.reduce((most, { changed }) => Math.max(most, changed), 0);
  const headings = [
    html`<th scope="col" class="capital">${noun}</th>`,
    ...(peak > 0 ? [html`<th scope="col" class="bars">Changed</th>`] : []),
    ...changes.map((change) => numberHeading(CHANGE_LABELS[change], change)),
    numberHeading(callsLabel),
  ];
  const rowOf = (row: Row) => html`<tr><th scope="row">${name(row.name, noun)}${via(row.route)} ${chips(row.apps)}
<small class="narrow quiet">${spoken(changeParts(row, changes))}</small></th>
${peak > 0 && html`<td class="bars"><div><b>${figure(row.changed)}</b>${bar(changeParts(row, changes), peak)}</div></td>`}
${changes.map((change) => countCell(row[change]))}${countCell(row.calls)}</tr>`;
  const body = folded(
    rows,
    (some) => table(`Changes by ${noun}`, headings, some.map(rowOf)),
    (rest) => restOf(rest, noun),
  );
  return section(id, `By ${noun}`, BREAKDOWN_LEADS[noun], html`<div class="breakdown">${body}</div>`);
}

export function coverageSections({ rules_never_fired: rules, unmatched_tools: tools }: Report): Markup {
  const ruleList = folded(
    rules,
    (some) => html`<ul class="names">${some.map((rule) => html`<li>${name(rule, "rule")}</li>`)}</ul>`,
    (rest) => counted(rest.length, "more rule"),
  );
  const headings = [html`<th scope="col">Tool</th>`, numberHeading("Calls")];
  const toolTable = folded(
    tools,
    (some) =>
      table(
        "Tools that no app matches",
        headings,
        some.map(
          ({ tool, route, calls }) =>
            html`<tr><th scope="row">${name(tool, "tool")}${via(route)}</th>${countCell(calls)}</tr>`,
        ),
      ),
    (rest) => counted(rest.length, "more tool"),
  );
  const ruleLead = rules.length > 0 ? `No call set off ${counted(rules.length, "enabled rule")}.` : "None.";
  const toolLead = tools.length > 0 ? `No app gives a label to ${counted(tools.length, "tool")}.` : "None.";
  return html`<div class="pair">${section("never-fired", "Rules that never fired", ruleLead, ruleList)}
${section("unmatched", "Tools that no app matches", toolLead, toolTable)}</div>`;
}

function folded<Item>(
  items: readonly Item[],
  show: (some: readonly Item[]) => Markup,
  describe: (rest: readonly Item[]) => string,
): Markup {
  if (items.length === 0) return html``;
  if (items.length <= TOP_ROWS) return show(items);
  const beyond = items.slice(ROWS_MAX);
  return html`${show(items.slice(0, TOP_ROWS))}<details><summary>${describe(items.slice(TOP_ROWS))}</summary>
${show(items.slice(TOP_ROWS, ROWS_MAX))}
${beyond.length > 0 && html`<p class="lead">Not on this page: ${describe(beyond)}. <code>--json</code> has them all.</p>`}</details>`;
}
