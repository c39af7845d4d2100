/** The card that shows the selected run of a mandate. */

import { Ban, RotateCw, X } from "lucide-react";
import { useEffect, useRef } from "react";
import { Link } from "react-router";
import { Button, ButtonLink } from "../ui/button.tsx";
import { Card, Facts } from "../ui/page.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { Name } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { StatusBadge, shortId } from "./badges.tsx";
import { Permissions } from "./permissions.tsx";
import { type Mandate, type Run, useRun } from "./queries.ts";
import { useSelection } from "./selection.ts";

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
