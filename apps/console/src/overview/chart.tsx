/** The overview's stacked bar chart of calls over time. */

import { type KeyboardEvent, type PointerEvent, useCallback, useState } from "react";
import { useNavigate } from "react-router";
import { ACTIONS, type Action } from "../ui/badge.tsx";
import { formatNumber } from "../ui/text.tsx";
import { bucketLabel, countTicks, timeTicks } from "./axes.ts";
import styles from "./chart.module.css";
import shared from "./overview.module.css";
import { bucketCallsUrl, type Counts, describeCounts, type Summary } from "./queries.ts";
import { DAY_MINUTES } from "./ranges.ts";

const [HEIGHT, TOP, BOTTOM, LEFT] = [216, 10, 190, 38];
/** The least height of a segment, so that one blocked call among a million is still visible. */
const SEGMENT_PIXELS_MIN = 2;
const BAR_SHARE = 0.72;
const LABEL_HALF_PIXELS = 20;
const SHORT = new Intl.NumberFormat("en", { notation: "compact" });

type ChartProps = { readonly summary: Summary; readonly series: readonly Action[] };

function useWidth() {
  const [width, setWidth] = useState(0);
  const measure = useCallback((element: HTMLElement | null) => {
    if (!element) return;
    const observer = new ResizeObserver(() => setWidth(element.clientWidth));
    setWidth(element.clientWidth);
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [width, measure] as const;
}

/** Stacks one bar. The strictest action is at the bottom, where small differences are easiest to see. */
function stackSegments(counts: Counts, series: readonly Action[], pixelsPerCall: number) {
  let y = BOTTOM;
  return [...series].reverse().flatMap((action) => {
    if (counts[action] === 0) return [];
    const height = Math.max(SEGMENT_PIXELS_MIN, counts[action] * pixelsPerCall);
    y -= height;
    return { action, y, height };
  });
}

/** The CSS offset that puts the tooltip next to a bar without leaving the chart. */
function tooltipOffset(pixels: number): string {
  return `min(${pixels + 6}px, 100% - var(--tip-width))`;
}

/** A screen reader gets the chart as a slider over time, whose value describes one bar in words. */
export function Chart({ summary, series }: ChartProps) {
  const { buckets, range } = summary;
  const [width, measure] = useWidth();
  const [chosen, setChosen] = useState<number | null>(null);
  const navigate = useNavigate();
  const last = buckets.length - 1;
  const clamp = (index: number) => Math.max(0, Math.min(last, index));
  const index = clamp(chosen ?? last);
  const bucket = buckets[index];
  if (!bucket) return null;

  const ticks = countTicks(Math.max(...buckets.map((each) => series.reduce((sum, action) => sum + each[action], 0))));
  const pixelsPerCall = (BOTTOM - TOP) / Math.max(...ticks);
  const step = Math.max(0, width - LEFT) / buckets.length;
  const xOf = (index: number) => LEFT + index * step;
  // A time of day labels the start of its bar, and a date labels the middle.
  const labelShift = range.bucketMinutes === DAY_MINUTES ? 0.5 : 0;
  const starts = buckets.map(({ at }) => at);
  const labels = timeTicks(range, starts, step, new Date())
    .map(({ index, label }) => ({ x: xOf(index + labelShift), label }))
    .filter(({ x }) => x < width - LABEL_HALF_PIXELS);

  const open = () => navigate(bucketCallsUrl(summary, bucket.at));
  const point = ({ clientX, currentTarget }: PointerEvent) =>
    setChosen(clamp(Math.floor((clientX - currentTarget.getBoundingClientRect().left - LEFT) / step)));
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "Enter") void open();
    if (event.key === "Escape") setChosen(null);
    const [back, on] = [index - 1, index + 1];
    const to = { ArrowLeft: back, ArrowDown: back, ArrowRight: on, ArrowUp: on, Home: 0, End: last }[event.key];
    if (to === undefined || event.altKey) return;
    event.preventDefault();
    setChosen(clamp(to));
  }

  return (
    <div
      ref={measure}
      className={styles.chart}
      role="slider"
      tabIndex={0}
      aria-label="Calls over time. Enter opens a bar's calls."
      aria-valuemin={0}
      aria-valuemax={last}
      aria-valuenow={index}
      aria-valuetext={`${bucketLabel(range, bucket.at)}: ${describeCounts(bucket, series)}`}
      onKeyDown={onKeyDown}
      onFocus={() => setChosen(index)}
      onBlur={() => setChosen(null)}
      onPointerDown={point}
      onPointerMove={point}
      // Touch has no hover, so a tap only shows the values. A mouse click opens the calls.
      onPointerUp={({ pointerType, button }) => pointerType === "mouse" && button === 0 && open()}
      onPointerLeave={({ pointerType }) => pointerType === "mouse" && setChosen(null)}
    >
      <svg height={HEIGHT} aria-hidden="true">
        {chosen !== null && <rect className={styles.band} x={xOf(index)} y={TOP} width={step} height={BOTTOM - TOP} />}
        {ticks.map((count) => (
          <g key={count} transform={`translate(0 ${Math.round(BOTTOM - count * pixelsPerCall) + 0.5})`}>
            <line x1={LEFT} x2={width} />
            <text x={LEFT - 8} dy="0.32em" textAnchor="end">
              {SHORT.format(count)}
            </text>
          </g>
        ))}
        {labels.map(({ x, label }) => (
          <g key={x} transform={`translate(${Math.round(x) + 0.5} ${BOTTOM})`}>
            <line y2={5} />
            <text y={19} textAnchor="middle">
              {label}
            </text>
          </g>
        ))}
        {buckets.map((each, index) => (
          <g key={each.at} transform={`translate(${xOf(index + (1 - BAR_SHARE) / 2)} 0)`}>
            {stackSegments(each, series, pixelsPerCall).map(({ action, y, height }) => (
              <rect key={action} data-tone={ACTIONS[action].tone} y={y} width={step * BAR_SHARE} height={height} />
            ))}
          </g>
        ))}
      </svg>
      {chosen !== null && (
        <div
          className={styles.tip}
          style={
            index < last / 2 ? { left: tooltipOffset(xOf(index + 1)) } : { right: tooltipOffset(width - xOf(index)) }
          }
        >
          <b>{bucketLabel(range, bucket.at)}</b>
          {series.map((action) => (
            <p key={action}>
              <i className={shared.swatch} data-tone={ACTIONS[action].tone} />
              {ACTIONS[action].label}
              <span className="number">{formatNumber(bucket[action])}</span>
            </p>
          ))}
        </div>
      )}
    </div>
  );
}
