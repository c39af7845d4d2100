/** Shows the runs of a mandate as delegation trees. */

import { RotateCw } from "lucide-react";
import { Link } from "react-router";
import { Name } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { StatusBadge, shortId } from "./badges.tsx";
import { buildRunTrees, type RunNode } from "./delegation.ts";
import { Permissions } from "./permissions.tsx";
import type { Run } from "./queries.ts";
import styles from "./run-tree.module.css";
import { useSelection } from "./selection.ts";

const PERMISSIONS_SHOWN_MAX = 3;

export function RunTree({ runs }: { readonly runs: readonly Run[] }) {
  return (
    <div className={styles.tree}>
      <Branches nodes={buildRunTrees(runs)} label="Delegation tree" />
    </div>
  );
}

function Branches({ nodes, label }: { readonly nodes: readonly RunNode[]; readonly label: string }) {
  const { runId, urlWith } = useSelection();
  return (
    <ul aria-label={label}>
      {nodes.map(({ id, run, children }) => (
        <li key={id}>
          <div className={styles.run}>
            <div className="row">
              <Link to={urlWith("run", id)} replace aria-current={id === runId || undefined}>
                {run ? <Name text={run.agentPrincipal} /> : "An earlier run"} <code>{shortId(id)}</code>
              </Link>
              {run && <StatusBadge status={run.status} />}
              <span className={styles.when}>{run ? <Time at={run.issuedAt} /> : "on a later page"}</span>
            </div>
            {run?.retryOfRunId && (
              <p className="row quiet">
                <RotateCw />
                <span>
                  Retry of <code>{shortId(run.retryOfRunId)}</code>
                </span>
              </p>
            )}
            {run && <Permissions of={run.grantedPermissions} shownMax={PERMISSIONS_SHOWN_MAX} />}
          </div>
          {children.length > 0 && <Branches nodes={children} label={`Delegated by ${shortId(id)}`} />}
        </li>
      ))}
    </ul>
  );
}
