/** The shared table, which is described by a list of columns. */

import type { Key, ReactNode } from "react";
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
