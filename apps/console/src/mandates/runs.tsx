/** Shows the runs of a mandate as delegation trees, and the selected run as a card. */

import { Ban, RotateCw, X } from "lucide-react";
import { useEffect, useRef } from "react";
import { Link } from "react-router";
import { Button, ButtonLink } from "../ui/button.tsx";
import { Card, Facts } from "../ui/page.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { Name } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { StatusBadge, shortId } from "./badges.tsx";
import { buildRunTrees, type RunNode } from "./delegation.ts";
import { Permissions } from "./permissions.tsx";
import { type Mandate, type Run, useRun } from "./queries.ts";
import styles from "./runs.module.css";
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

type RunCardProps = {
  readonly mandate: Mandate;
  readonly id: string;
  readonly listedStatus: Run["status"] | undefined;
  readonly onRetry: (run: Run) => void;
  readonly onRevoke: (run: Run) => void;
};

export function RunLink({ id }: { readonly id: string }) {
  return (
    <Link to={{ search: `?${new URLSearchParams({ run: id })}` }} replace>
      <code>{shortId(id)}</code>
    </Link>
  );
}

/** The card takes the focus when it opens, because a hundred runs may lie between it and the link that opened it. */
export function RunCard({ mandate, id, listedStatus, onRetry, onRevoke }: RunCardProps) {
  const query = useRun(mandate, id, listedStatus);
  const { urlWith } = useSelection();
  const frame = useRef<HTMLElement>(null);
  useEffect(() => frame.current?.focus(), []);
  const run = query.data?.run;
  const mayRetry = mandate.status === "ACTIVE" && run?.status !== "REVOKED" && query.data?.inactiveBecause;
  const actions = (
    <>
      {run && mayRetry && (
        <Button icon={RotateCw} onClick={() => onRetry(run)}>
          Retry
        </Button>
      )}
      {run?.status === "ACTIVE" && (
        <Button icon={Ban} onClick={() => onRevoke(run)}>
          Revoke run
        </Button>
      )}
      <ButtonLink look="bare" icon={X} to={urlWith("run", null)} replace aria-label="Close this run" />
    </>
  );
  return (
    <section ref={frame} tabIndex={-1}>
      <Card title={<Name text={`Run ${shortId(id)}`} />} actions={actions}>
        <Loaded query={query}>
          {({ run, inactiveBecause }) => (
            <>
              {run.status === "ACTIVE" && inactiveBecause && <Notice tone="caution">{inactiveBecause}.</Notice>}
              <Facts
                of={{
                  Status: <StatusBadge status={run.status} />,
                  Agent: <Name text={run.agentPrincipal} />,
                  Instance: run.runtimeInstanceId && <Name text={run.runtimeInstanceId} isCode />,
                  "Delegated by": run.parentRunId && <RunLink id={run.parentRunId} />,
                  "Retry of": run.retryOfRunId && <RunLink id={run.retryOfRunId} />,
                  Started: <Time at={run.issuedAt} as="date" />,
                  [run.status === "ACTIVE" ? "Expires" : "Ended"]: (
                    <Time at={run.terminalAt ?? run.expiresAt} as="date" />
                  ),
                  Holds: <Permissions of={run.grantedPermissions} />,
                  Id: <Name text={run.runId} isCode />,
                }}
              />
            </>
          )}
        </Loaded>
      </Card>
    </section>
  );
}
