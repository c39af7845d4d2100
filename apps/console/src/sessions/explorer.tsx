/** The main part of a session's page: the lineage graph and the timeline, which share one selection. */

import { X } from "lucide-react";
import { useCallback, useMemo } from "react";
import { useSearchParams } from "react-router";
import { SOURCES_MAX } from "../decisions/event-text.ts";
import { Labels } from "../ui/badge.tsx";
import { Button, iconOnly } from "../ui/button.tsx";
import { CheckField } from "../ui/fields.tsx";
import { Card } from "../ui/page.tsx";
import { useUpdateParams } from "../ui/search-params.ts";
import { Name } from "../ui/text.tsx";
import { createDescriber } from "./descriptions.ts";
import type { Entry, SessionRecord } from "./entries.ts";
import { Graph } from "./graph.tsx";
import { withoutRedundant } from "./groups.ts";
import { buildLineageGraph, type Node } from "./lineage.ts";
import { traceSelection } from "./selection.ts";
import styles from "./session.module.css";
import { hasFinding } from "./session-api.ts";
import { Timeline } from "./timeline.tsx";

type OnDismiss = (record: SessionRecord) => void;
type ExplorerProps = {
  readonly entries: readonly Entry[];
  readonly records: readonly SessionRecord[];
  readonly onDismiss: OnDismiss;
};

export function Explorer({ entries, records, onDismiss }: ExplorerProps) {
  const [[params], updateParams] = [useSearchParams(), useUpdateParams()];
  const [nodeId, isOnlyStopped] = [params.get("node") ?? "", params.has("stopped")];
  const select = useCallback((node: string | null) => updateParams({ node }), [updateParams]);

  const lineage = useMemo(() => buildLineageGraph(entries, records), [entries, records]);
  const describe = useMemo(() => createDescriber(lineage.links), [lineage]);
  const selection = useMemo(() => {
    const node = lineage.nodes.get(nodeId);
    return node ? traceSelection(lineage, node) : null;
  }, [lineage, nodeId]);
  const listed = useMemo(() => withoutRedundant(entries), [entries]);
  const narrowed = useMemo(() => {
    const isStopped = ({ pattern }: Entry) => pattern.kind === "call" && pattern.refused;
    return listed.filter((entry) => (!isOnlyStopped || isStopped(entry)) && (selection?.hasEntry(entry) ?? true));
  }, [listed, isOnlyStopped, selection]);

  const onlyStopped = (
    <CheckField
      label="Only stopped"
      checked={isOnlyStopped}
      onChange={({ target }) => updateParams({ stopped: target.checked ? "1" : null })}
    />
  );
  return (
    <div className={styles.room}>
      <div className={styles.explorer}>
        <Card title="Lineage" actions={<span className={styles.hint}>Select a box to trace it</span>} isFlush>
          {lineage.nodes.size > 0 ? (
            <Graph lineage={lineage} selection={selection} describe={describe} onSelect={select} />
          ) : (
            <p className={styles.nothing}>This session holds no labelled read, and no rule has fired in it.</p>
          )}
          <p className={styles.footnote}>
            A decision names only the {SOURCES_MAX} newest reads of its first rule, so a read with no line may still
            count. A dotted line is a rule that also fired. A dashed box is a read that the session does not hold.
          </p>
        </Card>
        <div className={styles.aside}>
          <Card title="Timeline" actions={onlyStopped} isFlush>
            {selection && (
              <Selected
                node={selection.node}
                words={describe(selection.node)}
                onClose={() => select(null)}
                onDismiss={onDismiss}
              />
            )}
            {narrowed.length > 0 ? (
              <Timeline key={`${isOnlyStopped} ${nodeId}`} entries={narrowed} />
            ) : (
              <p className={styles.nothing}>{isOnlyStopped ? "No stopped call to show." : "No call to show."}</p>
            )}
          </Card>
        </div>
      </div>
    </div>
  );
}

type SelectedProps = {
  readonly node: Node;
  readonly words: string;
  readonly onClose: () => void;
  readonly onDismiss: OnDismiss;
};

function Selected({ node, words, onClose, onDismiss }: SelectedProps) {
  const finding = node.column === "read" ? node.records.find(hasFinding) : undefined;
  return (
    <section aria-label="Selected" className={styles.selected}>
      <header>
        <h3>
          <Name text={node.name} />
        </h3>
        <Button {...iconOnly(X, "Clear the selection")} onClick={onClose} />
      </header>
      {node.column === "read" && <Labels {...node.read} />}
      <p>
        <Name text={words} />
      </p>
      {finding && <Button onClick={() => onDismiss(finding)}>Dismiss this finding</Button>}
    </section>
  );
}
