/**
 * The report's charts, in SVG. Widths are percentages and there is no viewBox, so a chart fits any screen while its
 * text keeps its size.
 */
import { formatCount, formatNumber } from "../figures.ts";
import { type Change, type Counts, changesIn, describeChanges, type Report } from "../wording.ts";
import { useHost } from "./host.ts";
import type { Series } from "./parts.tsx";

const CHANGES_HEIGHT = 168;
const VOLUME_HEIGHT = 44;
const TOP_MARGIN = 10;
/** The least height and width of a shape, so that a single call among thousands still shows. */
const HEIGHT_MIN = 1.5;
const WIDTH_PERCENT_MIN = 0.6;
const SLOTS_MIN = 12;
const TIME_LABELS_MAX = 6;

type Timeline = Report["timeline"];

/** Neighbouring series differ in texture as well as hue, for colour-blind readers and for grey print. */
export function Textures() {
  const tile = { width: 5, height: 5 };
  const pattern = (id: string, angle: number, isDotted = false) => (
    <pattern id={id} {...tile} patternUnits="userSpaceOnUse" patternTransform={`rotate(${angle})`}>
      <rect className={`${id}-ground`} {...tile} />
      {isDotted ? (
        <circle className="texture" cx="2.5" cy="2.5" r="1" />
      ) : (
        <rect className="texture" width="1.3" height="5" />
      )}
    </pattern>
  );
  return (
    <svg className="unseen" aria-hidden="true">
      {pattern("held", 45)}
      {pattern("warned", 0, true)}
      {pattern("unwarned", -45)}
    </svg>
  );
}

type BarProps<Key extends Series> = {
  series: readonly Key[];
  counts: Record<Key, number>;
  whole: number;
  title: string;
};

/** One stacked horizontal bar, whose full width stands for `whole`. */
export function Bar<Key extends Series>({ series, counts, whole, title }: BarProps<Key>) {
  const present = series.filter((each) => counts[each] > 0);
  const widths = present.map((each) => Math.max(WIDTH_PERCENT_MIN, (100 * counts[each]) / whole));
  const percentOf = (from: number, to: number) => percent(sum(widths.slice(from, to)) / Math.max(100, sum(widths)));
  return (
    <svg className="bar" role="img">
      <title>{title}</title>
      {present.map((each, index) => (
        <rect key={each} className={each} x={percentOf(0, index)} width={percentOf(index, index + 1)} height="100%" />
      ))}
    </svg>
  );
}

/** The changed calls over time, stacked by kind of change. */
export function ChangesChart({ buckets }: Timeline) {
  const { formatTime } = useHost();
  const peak = Math.max(...buckets.map(({ changed }) => changed));
  const step = tickStepFor(peak);
  const ticks = Array.from({ length: Math.ceil(peak / step) + 1 }, (_, index) => index * step);
  const top = ticks.at(-1) ?? 1;
  const stack = (counts: Counts, index: number) => {
    const heightOf = (change: Change) => Math.max(HEIGHT_MIN, (CHANGES_HEIGHT * counts[change]) / top);
    return changesIn(counts).map((change, level, changes) => {
      const y = TOP_MARGIN + CHANGES_HEIGHT - sum(changes.slice(0, level + 1).map(heightOf));
      return column(change, index, buckets.length, y, heightOf(change));
    });
  };
  return (
    <svg className="plot" role="img" height={CHANGES_HEIGHT + 2 * TOP_MARGIN}>
      <title>{`Changed calls over time, at most ${formatNumber(peak)} in one bar`}</title>
      {ticks.map((tick) => gridLine(tick, TOP_MARGIN + CHANGES_HEIGHT * (1 - tick / top)))}
      {buckets.map(
        (bucket, index) =>
          bucket.changed > 0 && (
            <g key={bucket.at}>
              <title>{`${formatTime(bucket.at)}: ${describeChanges(bucket)}`}</title>
              {stack(bucket, index)}
            </g>
          ),
      )}
    </svg>
  );
}

/** All calls over time, with the time axis that both charts share. */
export function VolumeChart({ buckets, bucket_seconds: seconds }: Timeline) {
  const { formatTime } = useHost();
  const peak = Math.max(1, ...buckets.map(({ calls }) => calls));
  const floor = TOP_MARGIN + VOLUME_HEIGHT;
  const columns = buckets.map(({ at, calls }, index) => {
    const height = Math.max(HEIGHT_MIN, (VOLUME_HEIGHT * calls) / peak);
    return (
      calls > 0 && (
        <g key={at}>
          <title>{`${formatTime(at)}: ${formatCount(calls, "call")}`}</title>
          {column("allow", index, buckets.length, floor - height, height)}
        </g>
      )
    );
  });
  const slots = Math.max(SLOTS_MIN, buckets.length);
  const every = Math.ceil(slots / TIME_LABELS_MAX);
  const labels = buckets.map(({ at }, index) => {
    // The last few labels would run off the right edge.
    if (index % every !== 0 || index + every / 2 > slots) return null;
    const [day, time = ""] = formatTime(at).split(" ");
    const x = percent(index / slots);
    return (
      <g key={at} className={(index / every) % 3 === 0 ? "major" : "minor"}>
        <line className="tick" x1={x} x2={x} y1={floor} y2={floor + 6} />
        <text x={x} y={floor + 20}>
          {day}
        </text>
        <text x={x} y={floor + 35}>
          {seconds < 86_400 && time.slice(0, seconds < 60 ? 8 : 5)}
        </text>
      </g>
    );
  });
  return (
    <svg className="plot" role="img" height={floor + 40}>
      <title>{`All calls over time, at most ${formatNumber(peak)} in one bar`}</title>
      {[gridLine(peak, TOP_MARGIN), gridLine(0, floor)]}
      {columns}
      {labels}
    </svg>
  );
}

function column(series: Series, index: number, count: number, y: number, height: number) {
  const slots = Math.max(SLOTS_MIN, count);
  const [x, width] = [percent((index + 0.1) / slots), percent(0.8 / slots)];
  return <rect key={series} className={series} x={x} width={width} y={round(y)} height={round(height)} />;
}

function gridLine(value: number, y: number) {
  return (
    <g key={value}>
      <line x2="100%" y1={round(y)} y2={round(y)} />
      <text x="-8" y={round(y + 4)} textAnchor="end">
        {value.toLocaleString("en-US", { notation: "compact" })}
      </text>
    </g>
  );
}

/** Picks a round whole number that reaches `peak` in at most four steps. */
function tickStepFor(peak: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(1, peak / 4)));
  return magnitude * ([1, 2, 5].find((factor) => 4 * factor * magnitude >= peak) ?? 10);
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

function percent(ratio: number): string {
  return `${round(100 * ratio)}%`;
}

function round(value: number): number {
  return Math.round(value * 100) / 100;
}
