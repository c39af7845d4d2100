/** The page of one mandate: its terms, its runs and their receipts. */

import { Ban, Network, Play, SearchX } from "lucide-react";
import { useState } from "react";
import { useParams } from "react-router";
import { hasStatus } from "../api/errors.ts";
import { places } from "../shell/places.ts";
import { Button } from "../ui/button.tsx";
import { Card, Page } from "../ui/page.tsx";
import { Pager, usePaging } from "../ui/pager.tsx";
import { Empty, Failure, Liveness, Loaded, Notice } from "../ui/states.tsx";
import { Name } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { StatusBadge } from "./badges.tsx";
import styles from "./mandates.module.css";
import { type Mandate, type Run, useMandate, useRuns } from "./queries.ts";
import { ReceiptDialog } from "./receipt-dialog.tsx";
import { Receipts } from "./receipts.tsx";
import { RevokeDialog } from "./revoke-dialog.tsx";
import { RunCard } from "./run-card.tsx";
import { RunTree } from "./run-tree.tsx";
import { useSelection } from "./selection.ts";
import { CapabilityDialog, StartDialog, type Started } from "./start-dialog.tsx";
import { Terms } from "./terms.tsx";

const BACK = { to: places.mandates, label: "Mandates" };

export function MandatePage() {
  const { id = "" } = useParams();
  const query = useMandate(id);
  if (query.data) return <Shown key={id} mandate={query.data} error={query.error} onRetry={query.refetch} />;
  return (
    <Page title="Mandate" back={BACK}>
      <Card isFlush>
        {hasStatus(query.error, 404) || hasStatus(query.error, 422) ? (
          <Empty icon={SearchX} title="There is no such mandate">
            A mandate is kept for 7 days after it expires. Check the link, or find it in the list.
          </Empty>
        ) : (
          <Loaded query={query}>{() => null}</Loaded>
        )}
      </Card>
    </Page>
  );
}

type ShownProps = { readonly mandate: Mandate; readonly error: Error | null; readonly onRetry: () => unknown };

/** The dialog that is open. If `run` is null, the dialog is about the mandate itself. */
type Task = { readonly kind: "start" | "revoke"; readonly run: Run | null };

function Shown({ mandate, error, onRetry }: ShownProps) {
  const { runId, receiptId } = useSelection();
  const [task, setTask] = useState<Task | null>(null);
  const [started, setStarted] = useState<Started | null>(null);
  const paging = usePaging();
  const runsQuery = useRuns(mandate, paging.cursor);
  const runs = runsQuery.data?.runs ?? [];
  const isActive = mandate.status === "ACTIVE";
  const actions = isActive && (
    <>
      <Liveness error={error} />
      <Button icon={Ban} onClick={() => setTask({ kind: "revoke", run: null })}>
        Revoke mandate
      </Button>
      <Button look="primary" icon={Play} onClick={() => setTask({ kind: "start", run: null })}>
        Start a run
      </Button>
    </>
  );
  const lead = (
    <div className="row">
      <StatusBadge status={mandate.status} />
      <Name text={mandate.mandateId} isCode />
    </div>
  );
  return (
    <Page title="Mandate" heading={<Name text={mandate.purposeId} />} lead={lead} back={BACK} actions={actions}>
      <Failure error={error} onRetry={onRetry} />
      <Revocation mandate={mandate} />
      <Terms mandate={mandate} />
      <div className={styles.work}>
        <Card title="Runs" lead="Who delegated to whom, and what each holds" isFlush>
          <Loaded query={runsQuery}>
            {({ next }) => (
              <>
                {runs.length > 0 ? (
                  <RunTree key={paging.cursor} runs={runs} />
                ) : (
                  <Empty icon={Network} title="No runs">
                    {isActive && "Start a run, and give its capability to the agent."}
                  </Empty>
                )}
                <Pager paging={paging} next={next} />
              </>
            )}
          </Loaded>
        </Card>
        <div className="stack">
          {runId && (
            <RunCard
              key={runId}
              mandate={mandate}
              id={runId}
              listedStatus={runs.find((run) => run.runId === runId)?.status}
              onRetry={(run) => setTask({ kind: "start", run })}
              onRevoke={(run) => setTask({ kind: "revoke", run })}
            />
          )}
          <Receipts mandate={mandate} />
        </div>
      </div>
      {receiptId && <ReceiptDialog mandateId={mandate.mandateId} id={receiptId} />}
      {task?.kind === "start" && (
        <StartDialog mandate={mandate} retried={task.run} onStarted={setStarted} onClose={() => setTask(null)} />
      )}
      {started && !task && <CapabilityDialog {...started} onClose={() => setStarted(null)} />}
      {task?.kind === "revoke" && (
        <RevokeDialog
          mandate={mandate}
          run={task.run}
          listedRuns={runs}
          isListWhole={paging.cursor === undefined && runsQuery.data?.next === null}
          onClose={() => setTask(null)}
        />
      )}
    </Page>
  );
}

function Revocation({ mandate: { revokedAt, revokedBy, revocationReason } }: { readonly mandate: Mandate }) {
  if (!revokedAt) return null;
  return (
    <Notice tone="caution">
      <b>
        Revoked on <Time at={revokedAt} as="date" />
        {revokedBy && (
          <>
            {" "}
            by <Name text={revokedBy} />
          </>
        )}
        .
      </b>{" "}
      {revocationReason && <Name text={revocationReason} />}
    </Notice>
  );
}
