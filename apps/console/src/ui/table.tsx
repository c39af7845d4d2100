/** The shared table, which is described by a list of columns, and the paging of lists that are too long to load whole. */

import { ChevronLeft, ChevronRight } from "lucide-react";
import { type Key, type ReactNode, useState } from "react";
import { Button } from "./button.tsx";
import styles from "./table.module.css";

export type Column<Row> = {
  readonly title: string;
  readonly cell: (row: Row) => ReactNode;
  /** `actions` marks the column of a row's buttons, whose title only screen readers get. */
  readonly kind?: "number" | "actions";
  /** A minor column is hidden on a narrow screen. */
  readonly isMinor?: boolean;
};

type TableProps<Row> = {
  readonly label: string;
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  readonly keyOf: (row: Row) => Key;
};

export function Table<Row>({ label, columns, rows, keyOf }: TableProps<Row>) {
  const marksOf = ({ kind, isMinor }: Column<Row>) => ({ "data-kind": kind, "data-minor": isMinor || undefined });
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a table that is wider than its card must scroll by keyboard
    <div className={styles.frame} tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.title} scope="col" {...marksOf(column)}>
                {column.kind === "actions" ? <span className="unseen">{column.title}</span> : column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map((column) => (
                <td key={column.title} {...marksOf(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** The footer of a list that has more pages. */
export function More({ children }: { readonly children: ReactNode }) {
  return <div className={styles.more}>{children}</div>;
}

type Paging = {
  /** The cursor of the current page, or undefined on the first page. */
  readonly cursor: number | undefined;
  readonly cursors: readonly number[];
  readonly setCursors: (cursors: readonly number[]) => void;
};

/**
 * Tracks the cursors of the pages visited. Only one page is kept, so a refresh costs one request. A new `subject`, such
 * as another filter, returns to the first page.
 */
export function usePaging(subject = ""): Paging {
  const [state, setState] = useState<{ subject: string; cursors: readonly number[] }>({ subject, cursors: [] });
  if (state.subject !== subject) setState({ subject, cursors: [] });
  const cursors = state.subject === subject ? state.cursors : [];
  return { cursor: cursors.at(-1), cursors, setCursors: (cursors) => setState({ subject, cursors }) };
}

type PagerProps = { readonly paging: Paging; readonly next: number | null };

export function Pager({ paging: { cursor, cursors, setCursors }, next }: PagerProps) {
  if (cursors.length === 0 && next === null) return null;
  return (
    <More>
      <div className="row">
        <Button
          look="bare"
          icon={ChevronLeft}
          disabled={cursors.length === 0}
          onClick={() => setCursors(cursors.slice(0, -1))}
        >
          Previous
        </Button>
        <span className="quiet" role="status">
          Page {cursors.length + 1}
        </span>
        <Button
          look="bare"
          disabled={next === null}
          // While a page is loading, `next` still belongs to the previous page, so a second click is ignored.
          onClick={() => next === null || next === cursor || setCursors([...cursors, next])}
        >
          Next
          <ChevronRight />
        </Button>
      </div>
    </More>
  );
}
