/** Shows the difference between two policies. */

import { useMemo } from "react";
import { pluralize } from "../../ui/text.tsx";
import { usePolicyState } from "../context.ts";
import { formatPolicy } from "../draft/format-policy.ts";
import type { Policy } from "../queries.ts";
import { diffLines, type Row, withContext } from "./line-diff.ts";
import styles from "./policy-diff.module.css";

type Props = { readonly before: Policy | null; readonly after: Policy | null; readonly label: string };

/** Both policies are serialised again, so that layout makes no difference and invisible characters show as escapes. */
export function PolicyDiff({ before, after, label }: Props) {
  const { schema } = usePolicyState();
  const rows = useMemo(() => {
    const textOf = (policy: Policy | null) => (policy ? formatPolicy(policy, schema) : "");
    return withContext(diffLines(textOf(before), textOf(after)));
  }, [before, after, schema]);
  const countOf = (kind: Row["kind"]) => rows.filter((row) => row.kind === kind).length;
  const [added, removed] = [countOf("added"), countOf("removed")];
  return (
    <div className={styles.diff}>
      <p>
        <b>{label}</b>
        <span className="quiet">
          {added + removed === 0 ? "No difference" : `${pluralize(added, "line")} added, ${removed} removed`}
        </span>
      </p>
      {added + removed > 0 && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a long diff must scroll by keyboard
        <section tabIndex={0} aria-label={label}>
          {rows.map((row, index) => (
            <DiffRow key={index} row={row} />
          ))}
        </section>
      )}
    </div>
  );
}

function DiffRow({ row }: { readonly row: Row }) {
  if (row.kind === "gap") return <div className={styles.gap}>{pluralize(row.count, "unchanged line")}</div>;
  if (row.kind === "added") return <ins data-tone="good">{row.text}</ins>;
  return row.kind === "removed" ? <del data-tone="danger">{row.text}</del> : <div>{row.text}</div>;
}
