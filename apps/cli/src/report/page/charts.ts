/** Widths are percentages and there is no viewBox, so a chart fits any screen while its text keeps its size. */
import { ANSWERS, type Change, type Report } from "@headgate/replay";
import {
  ANSWER_LABELS,
  type Answer,
  CHANGE_LABELS,
  changesIn,
  counted,
  duration,
  figure,
  moment,
} from "@headgate/replay/wording";
import { html } from "hono/html";
import { countCell, type Markup, numberHeading, type Series, section, swatch, table } from "./markup.ts";

const PLOT_HEIGHT = 168;
const VOLUME_HEIGHT = 44;
const TOP_MARGIN = 10;
/** A single call among thousands still shows. */
const HEIGHT_MIN = 1.5;
const PERCENT_MIN = 0.6;
const SLOTS_MIN = 12;
const TIME_LABELS_MAX = 6;
const SIDES = ["before", "after"] as const;

type Bucket = Report["timeline"]["buckets"][number];
type Part = { readonly series: Series; readonly label: string; readonly count: number };

/** Neighbouring series differ in texture as well as hue, for colour-blind readers and for grey print. */
export const TEXTURES = html`<svg class="unseen" aria-hidden="true"><defs>
<pattern id="held" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
<rect class="held-ground" width="5" height="5"/><rect class="texture" width="1.3" height="5"/></pattern>
<pattern id="warned" width="5" height="5" patternUnits="userSpaceOnUse">
<rect class="warned-ground" width="5" height="5"/><circle class="texture" cx="2.5" cy="2.5" r="1"/></pattern>
<pattern id="unwarned" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(-45)">
<rect class="unwarned-ground" width="5" height="5"/><rect class="texture" width="1.3" height="5"/></pattern>
</defs></svg>`;

export function changeParts(counts: Readonly<Record<Change, number>>, changes: readonly Change[]): Part[] {
  return changes.map((series) => ({ series, label: CHANGE_LABELS[series].toLowerCase(), count: counts[series] }));
}

/** One stacked bar, whose full width stands for `whole`. */
export function bar(parts: readonly Part[], whole: number): Markup | null {
  const present = parts.filter(({ count }) => count > 0);
  if (present.length === 0) return null;
  const widths = present.map(({ count }) => Math.max(PERCENT_MIN, (100 * count) / whole));
  const scale = 100 / Math.max(100, sum(widths));
  const shapes = present.map(({ series }, index) => {
    const [x, width] = [sum(widths.slice(0, index)), widths[index] ?? 0];
    return html`<rect class="${series}" x="${short(x * scale)}%" width="${short(width * scale)}%" height="100%"/>`;
  });
  return html`<svg class="bar" role="img"><title>${spoken(present)}</title>${shapes}</svg>`;
}

export function answersSection({ answers, calls }: Report): Markup {
  const sides = (caption: string, shown: readonly Answer[]) => {
    const whole = Math.max(...SIDES.map((side) => sum(shown.map((answer) => answers[side][answer]))));
    const bars = SIDES.map((side) => {
      const parts = shown.map((series) => ({ series, label: ANSWER_LABELS[series], count: answers[side][series] }));
      return html`<span class="capital">${side}</span>${bar(parts, whole) ?? html`<i>none</i>`}`;
    });
    return whole > 0 && html`<div class="sides"><p class="quiet">${caption}</p>${bars}</div>`;
  };
  // Most calls are allowed, so the others need a scale of their own.
  const others = ANSWERS.filter((answer) => answer !== "allow");
  const rows = ANSWERS.map((answer) => {
    const [before, after] = [answers.before[answer], answers.after[answer]];
    const difference = `${after > before ? "+" : after < before ? "−" : ""}${figure(Math.abs(after - before))}`;
    return html`<tr><th scope="row" class="capital">${swatch(answer)}${ANSWER_LABELS[answer]}</th>
${countCell(before)}${countCell(after)}<td class="number"><b>${difference}</b></td></tr>`;
  });
  const headings = [
    html`<th scope="col">Answer</th>`,
    ...["Before", "After", "Difference"].map((each) => numberHeading(each)),
  ];
  const body = html`<div class="pair"><div>${sides("All calls", ANSWERS)}${sides("Only those warned, held or blocked", others)}</div>
${table("Answers before and after", headings, rows)}</div>`;
  return section("answers", "Answers before and after", `All ${counted(calls, "call")}, by the answer given.`, body);
}

export function timelineSection(report: Report): Markup {
  const { buckets, bucket_seconds: seconds } = report.timeline;
  const changes = changesIn(report);
  const legend = changes.map((change) => html`<li>${swatch(change)}${CHANGE_LABELS[change]}</li>`);
  const headings = [
    html`<th scope="col">From (UTC)</th>`,
    numberHeading("Calls"),
    ...changes.map((change) => numberHeading(CHANGE_LABELS[change])),
  ];
  const rows = buckets.map(
    (bucket) =>
      html`<tr><th scope="row" class="time">${moment(bucket.at)}</th>${countCell(bucket.calls)}${changes.map((change) => countCell(bucket[change]))}</tr>`,
  );
  const body = html`${changes.length > 0 && html`<ul class="legend">${legend}</ul>${changesChart(buckets, changes)}`}
<p class="axis-name">All calls</p>${volumeChart(buckets, seconds)}
<details><summary>These figures as a table</summary>${table("Changes over time", headings, rows)}</details>`;
  return section("time", "Changes over time", `One bar for every ${duration(seconds)}. Times are in UTC.`, body);
}

function changesChart(buckets: readonly Bucket[], changes: readonly Change[]): Markup {
  const peak = Math.max(...buckets.map(({ changed }) => changed));
  const step = stepFor(peak);
  const ticks = Array.from({ length: Math.ceil(peak / step) + 1 }, (_, index) => index * step);
  const top = ticks.at(-1) ?? 1;
  const columns = buckets.map((bucket, index) => {
    const parts = changeParts(bucket, changes).filter(({ count }) => count > 0);
    const heights = parts.map(({ count }) => Math.max(HEIGHT_MIN, (PLOT_HEIGHT * count) / top));
    const shapes = parts.map(({ series }, level) => {
      const y = TOP_MARGIN + PLOT_HEIGHT - sum(heights.slice(0, level + 1));
      return column(series, index, buckets.length, y, heights[level] ?? 0);
    });
    return parts.length > 0 && html`<g><title>${moment(bucket.at)}: ${spoken(parts)}</title>${shapes}</g>`;
  });
  return html`<svg class="plot" role="img" height="${PLOT_HEIGHT + 2 * TOP_MARGIN}">
<title>Changed calls over time, at most ${figure(peak)} in one bar</title>
${ticks.map((tick) => gridLine(tick, TOP_MARGIN + PLOT_HEIGHT * (1 - tick / top)))}${columns}</svg>`;
}

function volumeChart(buckets: readonly Bucket[], seconds: number): Markup {
  const peak = Math.max(1, ...buckets.map(({ calls }) => calls));
  const floor = TOP_MARGIN + VOLUME_HEIGHT;
  const columns = buckets.map(({ at, calls }, index) => {
    const height = Math.max(HEIGHT_MIN, (VOLUME_HEIGHT * calls) / peak);
    const shape = column("allow", index, buckets.length, floor - height, height);
    return calls > 0 && html`<g><title>${moment(at)}: ${counted(calls, "call")}</title>${shape}</g>`;
  });
  const slots = Math.max(SLOTS_MIN, buckets.length);
  const every = Math.ceil(slots / TIME_LABELS_MAX);
  const labels = buckets.map(({ at }, index) => {
    // The last few would run off the right edge.
    if (index % every !== 0 || index + every / 2 > slots) return null;
    const [day, time = ""] = moment(at).split(" ");
    const x = `${short((100 * index) / slots)}%`;
    return html`<g class="${(index / every) % 3 === 0 ? "major" : "minor"}"><line x1="${x}" x2="${x}" y1="${floor}" y2="${floor + 6}"/>
<text x="${x}" y="${floor + 20}">${day}</text>${seconds < 86_400 && html`<text x="${x}" y="${floor + 35}">${seconds < 60 ? time : time.slice(0, 5)}</text>`}</g>`;
  });
  return html`<svg class="plot" role="img" height="${floor + 40}"><title>All calls over time, at most ${figure(peak)} in one bar</title>
${gridLine(peak, TOP_MARGIN)}${gridLine(0, floor)}${columns}${labels}</svg>`;
}

function column(series: Series, index: number, count: number, y: number, height: number): Markup {
  const slot = 100 / Math.max(SLOTS_MIN, count);
  return html`<rect class="${series}" x="${short(slot * (index + 0.1))}%" width="${short(slot * 0.8)}%" y="${short(y)}" height="${short(height)}"/>`;
}

function gridLine(value: number, y: number): Markup {
  const label = value.toLocaleString("en-US", { notation: "compact" });
  return html`<line x2="100%" y1="${short(y)}" y2="${short(y)}"/><text x="-8" y="${short(y + 4)}" text-anchor="end">${label}</text>`;
}

/** A round whole number that reaches `peak` in at most four steps. */
function stepFor(peak: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(1, peak / 4)));
  return magnitude * ([1, 2, 5].find((factor) => 4 * factor * magnitude >= peak) ?? 10);
}

export function spoken(parts: readonly Part[]): string {
  return parts
    .filter(({ count }) => count > 0)
    .map(({ count, label }) => `${figure(count)} ${label}`)
    .join(", ");
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

function short(value: number): number {
  return Math.round(value * 100) / 100;
}
