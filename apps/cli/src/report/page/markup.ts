/** The page's small parts. Every value goes through `html`, which escapes it. */
import type { Change } from "@headgate/replay";
import type { Answer } from "@headgate/replay/wording";
import { figure } from "@headgate/replay/wording";
import { html } from "hono/html";
import { clip, type Glyph, glyphsOf, textOf } from "../names.ts";

export type Markup = ReturnType<typeof html>;

/** Also the class that gives a shape its fill. */
export type Series = Change | Answer;

const NAME_COLUMNS = 72;
const NAMES_MAX = 8;

/** Users' text. `bdi` keeps a right-to-left name from reordering its neighbours. */
export function text(value: string, columnsMax = NAME_COLUMNS): Markup {
  const whole = glyphsOf(value);
  const shown = clip(whole, columnsMax);
  return shown === whole
    ? html`<bdi>${marked(shown)}</bdi>`
    : html`<bdi title="${textOf(whole)}">${marked(shown)}</bdi>`;
}

function marked(glyphs: readonly Glyph[]): (Markup | string)[] {
  return glyphs.map((glyph) => (glyph.isEscape ? html`<mark>${glyph.text}</mark>` : glyph.text));
}

export function name(value: string | null, noun: string): Markup {
  return value ? html`<code>${text(value)}</code>` : html`<i>no ${noun}</i>`;
}

export function via(route: string): Markup | null {
  return route === "" ? null : html` <span class="quiet">via ${text(route)}</span>`;
}

export function chips(names: readonly string[]): Markup {
  const rest = names.length - NAMES_MAX;
  const shown = names.slice(0, NAMES_MAX).map((each) => html`<span class="chip">${text(each)}</span> `);
  return html`${shown}${rest > 0 && html`<span class="quiet">and ${figure(rest)} more</span>`}`;
}

export function swatch(series: Series): Markup {
  return html`<svg class="swatch" aria-hidden="true"><rect class="${series}" width="100%" height="100%" rx="3"/></svg>`;
}

export function countCell(count: number): Markup {
  return html`<td class="${count === 0 ? "number quiet" : "number"}">${figure(count)}</td>`;
}

export function numberHeading(label: string, series?: Series): Markup {
  return html`<th scope="col" class="number">${label}${series && swatch(series)}</th>`;
}

/** On a narrow screen it scrolls by itself, by keyboard too. */
export function table(label: string, headings: readonly Markup[], rows: readonly Markup[]): Markup {
  return html`<div class="scroll" tabindex="0" role="group" aria-label="${label}"><table>
<caption class="unseen">${label}</caption><thead><tr>${headings}</tr></thead><tbody>${rows}</tbody></table></div>`;
}

export function section(id: string, heading: string, lead: string, body: Markup): Markup {
  return html`<section class="card" id="${id}"><h2>${heading}</h2><p class="lead">${lead}</p>${body}</section>\n`;
}
