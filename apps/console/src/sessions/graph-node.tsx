/** One box of the lineage graph: an app, a read, a rule or an outcome. */

import { Box, Link2, Shield, ShieldBan } from "lucide-react";
import { memo, useId } from "react";
import { EventBadge } from "../decisions/event-dialog.tsx";
import { ACTIONS, Badge, ExposureBadge, Labels, type Tone } from "../ui/badge.tsx";
import { formatNumber, Name, pluralize } from "../ui/text.tsx";
import { readNote, ruleNote } from "./descriptions.ts";
import styles from "./graph.module.css";
import { actionOf, type Node, type ReadNode } from "./lineage.ts";

const TAGS_SHOWN_MAX = 3;

export type Emphasis = "selected" | "linked" | "faded" | undefined;

export function toneOf(node: Node): Tone {
  const action = actionOf(node);
  return action ? ACTIONS[action].tone : "plain";
}

type GraphNodeProps = {
  readonly node: Node;
  readonly emphasis: Emphasis;
  readonly describe: (node: Node) => string;
  readonly onSelect: (id: string | null) => void;
};

export const GraphNode = memo(function GraphNode({ node, emphasis, describe, onSelect }: GraphNodeProps) {
  const id = useId();
  const isSelected = emphasis === "selected";
  return (
    <li data-end={node.id}>
      <button
        type="button"
        className={styles.node}
        data-tone={node.column === "rule" || node.column === "outcome" ? toneOf(node) : "plain"}
        data-emphasis={emphasis}
        data-absent={(node.column === "read" && node.records.length === 0) || undefined}
        aria-pressed={isSelected}
        aria-describedby={id}
        onClick={() => onSelect(isSelected ? null : node.id)}
      >
        <NodeContent node={node} />
      </button>
      <span id={id} hidden>
        {describe(node)}
      </span>
    </li>
  );
});

function Times({ count }: { readonly count: number }) {
  return <span className={styles.times}>×{formatNumber(count)}</span>;
}

function Note({ text }: { readonly text: string | null }) {
  return text && <span className={styles.note}>{text}</span>;
}

function NodeContent({ node }: { readonly node: Node }) {
  switch (node.column) {
    case "app":
      return (
        <span className={styles.head}>
          {node.isApp ? <Box /> : node.name === "A reference" && <Link2 />}
          <Name text={node.name} isClipped />
        </span>
      );
    case "read":
      return <ReadContent node={node} />;
    case "rule":
      return (
        <>
          <span className={styles.head}>
            <Name text={node.name} isClipped />
          </span>
          <span className={styles.fired}>
            {node.isGuardrail ? <ShieldBan /> : <Shield />}
            {pluralize(node.calls, "call")}
          </span>
          <Note text={ruleNote(node)} />
        </>
      );
    case "outcome":
      return (
        <>
          <span className={styles.head}>
            <Name text={node.name} isCode isClipped />
            {node.calls > 1 && <Times count={node.calls} />}
          </span>
          <span className={styles.badges}>
            {node.pattern.isApproved ? <Badge tone="good">Approved</Badge> : <EventBadge event={node.pattern} />}
            {node.pattern.exposure && <ExposureBadge exposure={node.pattern.exposure} />}
          </span>
        </>
      );
  }
}

function ReadContent({ node }: { readonly node: ReadNode }) {
  const { read, records } = node;
  const repeats = records.reduce((sum, { repeats, evidence }) => sum + (evidence === "merged" ? 0 : repeats), 0);
  const more = read.tags.length - TAGS_SHOWN_MAX;
  const tags = more > 0 ? [...read.tags.slice(0, TAGS_SHOWN_MAX), `+${more}`] : read.tags;
  return (
    <>
      <span className={styles.head}>
        <Name text={node.name} isCode isClipped />
        {repeats > 1 && <Times count={repeats} />}
      </span>
      <Labels {...read} tags={tags} />
      <Note text={readNote(node)} />
    </>
  );
}
