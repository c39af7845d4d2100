/** Shows the lineage graph as four columns, with folding and keyboard navigation. */

import { ChevronsDownUp, ChevronsUpDown } from "lucide-react";
import { type KeyboardEvent, useId, useMemo, useState } from "react";
import { formatNumber, pluralize } from "../ui/text.tsx";
import styles from "./graph.module.css";
import { GraphLines } from "./graph-lines.tsx";
import { type Emphasis, GraphNode } from "./graph-node.tsx";
import { byColumn, FOLDED_ROWS, type Lane, layOutGraph, type Rows } from "./layout.ts";
import type { LineageGraph, Node } from "./lineage.ts";
import type { Selection } from "./selection.ts";

const UNFOLD_STEP = 100;
const FOLDED: Rows = byColumn(() => FOLDED_ROWS);

const WORDS = {
  app: { title: "From", one: "app", none: "No app" },
  read: { title: "What was read", one: "read", none: "No read is known" },
  rule: { title: "Rule", one: "rule", none: "No rule fired" },
  outcome: { title: "What it stopped or flagged", one: "tool", none: "Nothing" },
};

type GraphProps = {
  readonly lineage: LineageGraph;
  readonly selection: Selection | null;
  readonly describe: (node: Node) => string;
  readonly onSelect: (id: string | null) => void;
};

export function Graph({ lineage, selection, describe, onSelect }: GraphProps) {
  const id = useId();
  const [rows, setRows] = useState(FOLDED);
  const ranked = useMemo(() => layOutGraph(lineage, rows), [lineage, rows]);
  const pinned = ranked.lanes.flatMap(({ folded }) => folded).find((node) => node === selection?.node);
  const layout = useMemo(() => (pinned ? layOutGraph(lineage, rows, pinned) : ranked), [lineage, rows, pinned, ranked]);

  function emphasisOf(node: Node): Emphasis {
    if (!selection) return undefined;
    return node === selection.node ? "selected" : selection.nodes.has(node) ? "linked" : "faded";
  }
  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    if (event.key === "Escape") onSelect(null);
    const next = neighbourOf(event);
    if (!next) return;
    event.preventDefault();
    next.focus();
  }
  const isUnfolded = Object.values(rows).some((count) => count > FOLDED_ROWS);
  return (
    <div className={styles.frame}>
      <div className={styles.graph} data-unfolded={isUnfolded || undefined}>
        <GraphLines layout={layout} selection={selection} />
        {layout.lanes.map((lane) => {
          const { column, shown, folded } = lane;
          const unfoldTo = (count: number) => setRows({ ...rows, [column]: count });
          return (
            <div key={column} className={styles.lane} data-column={column}>
              <header>
                <h3 id={`${id}${column}`}>{WORDS[column].title}</h3>
                {rows[column] > FOLDED_ROWS && (
                  <button
                    type="button"
                    aria-label={`Fold the ${WORDS[column].one}s`}
                    title="Fold"
                    onClick={({ currentTarget }) => {
                      currentTarget.closest("div")?.querySelector<HTMLElement>("li button")?.focus();
                      unfoldTo(FOLDED_ROWS);
                    }}
                  >
                    <ChevronsDownUp />
                  </button>
                )}
              </header>
              <ul aria-labelledby={`${id}${column}`} onKeyDown={onKeyDown}>
                {shown.map((node) => (
                  <GraphNode key={node.id} node={node} emphasis={emphasisOf(node)} {...{ describe, onSelect }} />
                ))}
                {shown.length === 0 && <li className={styles.none}>{WORDS[column].none}</li>}
                {folded.length > 0 && (
                  <Fold lane={lane} selection={selection} onUnfold={() => unfoldTo(rows[column] + UNFOLD_STEP)} />
                )}
              </ul>
            </div>
          );
        })}
      </div>
    </div>
  );
}

type FoldProps = { readonly lane: Lane; readonly selection: Selection | null; readonly onUnfold: () => void };

function Fold({ lane: { column, folded }, selection, onUnfold }: FoldProps) {
  const linked = folded.filter((node) => selection?.nodes.has(node)).length;
  const calls = column === "outcome" ? folded.reduce((sum, node) => sum + node.calls, 0) : 0;
  return (
    <li data-end={column}>
      <button
        type="button"
        className={styles.node}
        data-tone="plain"
        data-fold
        data-emphasis={selection ? (linked > 0 ? "linked" : "faded") : undefined}
        aria-expanded={false}
        onClick={({ currentTarget }) => {
          // This button is about to move far down or disappear, so move the focus to the node above it.
          currentTarget.parentElement?.previousElementSibling?.querySelector("button")?.focus();
          onUnfold();
        }}
      >
        <span className={styles.head}>
          <ChevronsUpDown />
          {column === "app"
            ? `${formatNumber(folded.length)} more`
            : pluralize(folded.length, `more ${WORDS[column].one}`)}
        </span>
        <span className={styles.note}>
          {selection ? `${formatNumber(linked)} linked` : calls > 0 ? pluralize(calls, "call") : "Unfold"}
        </span>
      </button>
    </li>
  );
}

/** Finds the node that an arrow key leads to: the next in the column, or the nearest in the next non-empty column. */
function neighbourOf({ key, altKey, metaKey, target, currentTarget }: KeyboardEvent<HTMLElement>) {
  if (altKey || metaKey || !(target instanceof HTMLButtonElement)) return undefined;
  const own = [...currentTarget.querySelectorAll("button")];
  if (key === "ArrowUp" || key === "ArrowDown") return own[own.indexOf(target) + (key === "ArrowUp" ? -1 : 1)];
  if (key !== "ArrowLeft" && key !== "ArrowRight") return undefined;
  const lists = [...(currentTarget.closest(`.${styles.graph}`)?.querySelectorAll<HTMLElement>("ul:has(button)") ?? [])];
  const next = lists[lists.indexOf(currentTarget) + (key === "ArrowLeft" ? -1 : 1)];
  const distance = (other: Element) => Math.abs(other.getBoundingClientRect().y - target.getBoundingClientRect().y);
  return [...(next?.querySelectorAll("button") ?? [])].sort((a, b) => distance(a) - distance(b))[0];
}
