/** The small components that the report's sections are made of. */
import { type ReactNode, useState } from "react";
import { formatNumber } from "../figures.ts";
import { ANSWER_LABELS, type Answer, CHANGE_LABELS, type Change } from "../wording.ts";
import { useHost } from "./host.ts";

const SERIES_LABELS = { ...CHANGE_LABELS, ...ANSWER_LABELS };
const CHIPS_MAX = 8;
const TOP_ROWS = 10;
/** The most rows of one list that are drawn at once, so that the page stays light. */
const ROWS_MAX = 300;

/** One series of a chart. It is also the CSS class that gives a shape its fill. */
export type Series = Change | Answer;

/** The name of a rule, agent, tool or session, with the route that it was called through. */
export function Name({ name, noun, route }: { name: string | null; noun: string; route?: string }) {
  const { Text } = useHost();
  return (
    <>
      {name ? (
        <code>
          <Text text={name} />
        </code>
      ) : (
        <i>no {noun}</i>
      )}
      {route && (
        <span className="quiet">
          {" "}
          via <Text text={route} />
        </span>
      )}
    </>
  );
}

export function Chips({ names }: { names: readonly string[] }) {
  const { Text } = useHost();
  return (
    <>
      {names.slice(0, CHIPS_MAX).flatMap((name) => [
        " ",
        <span key={name} className="chip">
          <Text text={name} />
        </span>,
      ])}{" "}
      {names.length > CHIPS_MAX && <span className="quiet">and {formatNumber(names.length - CHIPS_MAX)} more</span>}
    </>
  );
}

/** A series' colour, before its label. */
export function Swatch({ series }: { series: Series }) {
  return (
    <>
      <svg className="swatch" aria-hidden="true">
        <rect className={series} width="100%" height="100%" rx="3" />
      </svg>
      {SERIES_LABELS[series]}
    </>
  );
}

/** A swatch for each kind of change. */
export function Legend({ changes }: { changes: readonly Change[] }) {
  return changes.map((change) => (
    <span key={change}>
      <Swatch series={change} />
    </span>
  ));
}

type SectionProps = { id: string; title: string; lead: string; children: ReactNode };

export function Section({ id, title, lead, children }: SectionProps) {
  return (
    <section className="card" aria-label={title} id={id}>
      <h2>{title}</h2>
      <p className="lead">{lead}</p>
      {children}
    </section>
  );
}

/** A table's column. A cell that gives a number is drawn as a figure, which is dimmed if it is 0. */
export type Column<Row> = {
  readonly title: string;
  readonly cell: (row: Row) => ReactNode;
  readonly series?: Series;
  /** The default is `number`. */
  readonly className?: string;
};

/** The first column names each row. On a narrow screen the table scrolls by itself. */
export function Table<Row>({ label, columns, rows }: { label: string; columns: Column<Row>[]; rows: readonly Row[] }) {
  const heading = ({ title, series, className = "number" }: Column<Row>) => (
    <th key={title} scope="col" className={className}>
      {series ? <Swatch series={series} /> : title}
    </th>
  );
  const cells = (row: Row) =>
    columns.map(({ title, cell, className = "number" }, index) => {
      const [Cell, value] = [index === 0 ? "th" : "td", cell(row)] as const;
      return (
        <Cell
          key={title}
          scope={index === 0 ? "row" : undefined}
          className={value === 0 ? `${className} quiet` : className}
        >
          {typeof value === "number" ? formatNumber(value) : value}
        </Cell>
      );
    });
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a table that is wider than its card must scroll by keyboard
    <div className="scroll" tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>{columns.map(heading)}</tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>{cells(row)}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

type FoldedProps<Item> = {
  items: readonly Item[];
  topCount?: number;
  describeRest: (rest: readonly Item[]) => string;
  children: (some: readonly Item[]) => ReactNode;
};

/** A list that shows its top items, and folds the rest away. */
export function Folded<Item>({ items, topCount = TOP_ROWS, describeRest, children: draw }: FoldedProps<Item>) {
  const { MoreRows } = useHost();
  const [end, setEnd] = useState(ROWS_MAX);
  if (items.length <= topCount) return items.length > 0 && draw(items);
  return (
    <>
      {draw(items.slice(0, topCount))}
      <details>
        <summary>{describeRest(items.slice(topCount))}</summary>
        {draw(items.slice(topCount, end))}
        {items.length > end && (
          <MoreRows summary={describeRest(items.slice(end))} onShow={() => setEnd(end + ROWS_MAX)} />
        )}
      </details>
    </>
  );
}
