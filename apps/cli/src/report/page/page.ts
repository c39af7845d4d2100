/** The report as one file that runs no script and asks the network for nothing. */
import { hash } from "node:crypto";
import { CHANGES, type Report } from "@headgate/replay";
import {
  approvalsBasisOf,
  breakdownsOf,
  CHANGE_LABELS,
  cautionsOf,
  changesIn,
  factsOf,
  figure,
  headlineOf,
  share,
} from "@headgate/replay/wording";
import { html, raw } from "hono/html";
import type { Outcome } from "../gate.ts";
import { visible } from "../names.ts";
import { answersSection, TEXTURES, timelineSection } from "./charts.ts";
import { type Markup, section, swatch, text } from "./markup.ts";
import { engineSection, samplesSection } from "./samples.ts";
import { STYLE } from "./style.ts";
import { breakdownSection, coverageSections } from "./tables.ts";

const TITLE_COLUMNS = 120;

export async function pageOf(report: Report, title: string, outcome: Outcome | null): Promise<string> {
  const policy = `default-src 'none'; style-src 'sha256-${hash("sha256", STYLE, "base64")}'; base-uri 'none'; form-action 'none'`;
  const facts = factsOf(report).map(([label, value]) => html`<div><dt>${label}</dt><dd>${text(value)}</dd></div>`);
  const page = await html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${visible(title, TITLE_COLUMNS)} · Headgate</title>
<style>${raw(STYLE)}</style></head>
<body>${TEXTURES}
<header><p class="brand">Headgate</p><h1>${text(title, TITLE_COLUMNS)}</h1><dl class="facts">${facts}</dl></header>
<main><p class="headline">${headlineOf(report)}</p>
${outcome && gate(outcome)}${cautionsOf(report).map((caution) => html`<p class="note">${caution}</p>`)}
${report.calls > 0 && findings(report)}</main></body></html>
`;
  return page.toString();
}

function gate({ hasFailed, summary, details }: Outcome): Markup {
  // The details of a pass are among the cautions below it.
  const list = hasFailed && details.length > 0 && html`<ul>${details.map((detail) => html`<li>${detail}</li>`)}</ul>`;
  return html`<div class="note ${hasFailed ? "failed" : "passed"}"><b>${summary}</b>${list}</div>`;
}

function findings(report: Report): Markup {
  return html`${tiles(report)}
<nav aria-label="Sections"><a href="#time">Over time</a> <a href="#answers">Answers</a> <a href="#by-rule">Rules</a>
<a href="#by-agent">Agents</a> <a href="#by-tool">Tools</a> <a href="#never-fired">Coverage</a>
<a href="#samples">Samples</a> <a href="#unknowns">What it cannot know</a></nav>
${timelineSection(report)}${answersSection(report)}
${breakdownsOf(report).map((breakdown) => breakdownSection(breakdown, changesIn(report)))}
${coverageSections(report)}${samplesSection(report.samples)}${engineSection(report.engine.samples)}${unknownsSection(report.unknowns)}`;
}

function tiles(report: Report): Markup {
  const { before, after } = report.approvals;
  const changes = CHANGES.map(
    (change) => html`<div class="card"><dt>${swatch(change)}${CHANGE_LABELS[change]}</dt>
<dd class="${report[change] > 0 ? "big" : "big quiet"}">${figure(report[change])}</dd>
<dd class="quiet">${share(report[change], report.calls)} of calls</dd></div>`,
  );
  return html`<dl class="tiles">${changes}<div class="card approvals"><dt>Approvals a day</dt>
<dd class="big"><span class="quiet">${figure(before.per_day)} →</span> ${figure(after.per_day)}</dd>
<dd class="quiet">${approvalsBasisOf(report)}</dd></div></dl>`;
}

function unknownsSection(unknowns: Report["unknowns"]): Markup {
  const items = unknowns.map(
    ({ message, count }) =>
      html`<li><b class="number">${count > 0 ? figure(count) : "–"}</b> <span>${visible(message)}</span></li>`,
  );
  const lead = items.length > 0 ? "Each figure counts the calls or outputs concerned." : "Nothing was left in doubt.";
  return section("unknowns", "What this replay cannot know", lead, html`<ul class="unknowns">${items}</ul>`);
}
