import type { SampleCall } from "@headgate/replay";
import {
  ANSWER_LABELS,
  CHANGE_LABELS,
  counted,
  ENGINE_SAMPLES_LEAD,
  ENGINE_SAMPLES_TITLE,
  figure,
  labelsOf,
  moment,
  NO_LINEAGE,
  SAMPLES_LEAD,
  type Sample,
  type Source,
  samplesInTurn,
  scopeOf,
} from "@headgate/replay/wording";
import { html } from "hono/html";
import { chips, type Markup, name, section, swatch, text, via } from "./markup.ts";

const OPEN_SAMPLES = 3;
const MESSAGE_COLUMNS = 400;

export function samplesSection(samples: readonly Sample[]): Markup {
  const lead = samples.length === 0 ? "None, as the policy changed no answer." : SAMPLES_LEAD;
  return section("samples", "Sample sessions", lead, html`${samplesInTurn(samples).map(sample)}`);
}

export function engineSection(samples: readonly Sample[]): Markup | false {
  const shown = html`${samplesInTurn(samples).map(sample)}`;
  return samples.length > 0 && section("engine", ENGINE_SAMPLES_TITLE, ENGINE_SAMPLES_LEAD, shown);
}

function sample({ session, changed, calls }: Sample, index: number): Markup {
  const changes = [...new Set(calls.map(({ change }) => change))];
  const shown = calls.length < changed ? `${figure(calls.length)} of ` : "";
  return html`<details class="sample" ${index < OPEN_SAMPLES && "open"}><summary>${name(session, "session")}
${changes.map((change) => html`<span class="badge">${swatch(change)}${CHANGE_LABELS[change]}</span> `)}
<span class="quiet">${shown}${counted(changed, "changed call")}</span></summary>${calls.map(story)}</details>\n`;
}

function story(call: SampleCall): Markup {
  const { at, agent, tool, route, exposure, before, after, message, lineage } = call;
  return html`<ol class="story">${lineage.toSorted((a, b) => a.at - b.at).map(read)}
<li class="call"><span class="time">${moment(at)}</span><div>
<p>${name(agent, "agent")} calls <b>${name(tool, "tool")}</b>${via(route)}${exposure && html` <span class="chip">${exposure} destination</span>`}</p>
<dl><dt>Before</dt><dd>${answer(before)}</dd><dt>After</dt><dd>${answer(after)}</dd></dl>
<p class="quiet">${text(message, MESSAGE_COLUMNS)}</p>${lineage.length === 0 && html`<p class="quiet">${NO_LINEAGE}</p>`}</div></li></ol>`;
}

function answer({ action, rules }: SampleCall["after"]): Markup {
  return html`<b>${swatch(action)}${ANSWER_LABELS[action]}</b> ${chips(rules)}`;
}

function read(source: Source): Markup {
  const { at, tool, route, count, rules } = source;
  return html`<li class="${rules.length > 0 ? "cause" : "read"}"><span class="time">${moment(at)}</span><div>
${name(tool, "tool")}${via(route)} ${chips(labelsOf(source))}
<span class="quiet">${count > 1 ? `${figure(count)} reads` : "read"} through ${scopeOf(source)}</span>
${rules.length > 0 && html`<p>Sets off ${chips(rules)}</p>`}</div></li>`;
}
