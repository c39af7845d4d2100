/** The page of one mandate: its terms, its runs and their receipts. */

import { Ban, Network, Play, SearchX } from "lucide-react";
import { useState } from "react";
import { useParams } from "react-router";
import { hasStatus } from "../api/errors.ts";
import { urls } from "../shell/urls.ts";
import { Button } from "../ui/button.tsx";
import { Card, Page } from "../ui/page.tsx";
import { Empty, Failure, Liveness, Loaded, Notice } from "../ui/states.tsx";
import { Pager, usePaging } from "../ui/table.tsx";
import { Name } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { StatusBadge } from "./badges.tsx";
import styles from "./mandates.module.css";
import { type Mandate, type Run, useMandate, useRuns } from "./queries.ts";
import { ReceiptDialog, Receipts } from "./receipts.tsx";
import { RevokeDialog } from "./revoke-dialog.tsx";
import { RunCard, RunTree } from "./runs.tsx";
import { useSelection } from "./selection.ts";
import { RunTokenDialog, StartDialog, type Started } from "./start-dialog.tsx";
import { Terms } from "./terms.tsx";

const BACK = { to: urls.mandates, label: "Mandates" };

export function MandatePage() {
  const { id = "" } = useParams();
  const query = useMandate(id);
  if (query.data) return <MandateDetails key={id} mandate={query.data} error={query.error} onRetry={query.refetch} />;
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

type MandateDetailsProps = { readonly mandate: Mandate; readonly error: Error | null; readonly onRetry: () => unknown };

/** The dialog that is open. If `run` is null, the dialog is about the mandate itself. */
type OpenDialog = { readonly kind: "start" | "revoke"; readonly run: Run | null };

function MandateDetails({ mandate, error, onRetry }: MandateDetailsProps) {
  const { runId, receiptId } = useSelection();
  const [dialog, setDialog] = useState<OpenDialog | null>(null);
  const [started, setStarted] = useState<Started | null>(null);
  const paging = usePaging();
  const runsQuery = useRuns(mandate, paging.cursor);
  const runs = runsQuery.data?.runs ?? [];
  const isActive = mandate.status === "ACTIVE";
  const actions = isActive && (
    <>
      <Liveness error={error} />
      <Button icon={Ban} onClick={() => setDialog({ kind: "revoke", run: null })}>
        Revoke mandate
      </Button>
      <Button look="primary" icon={Play} onClick={() => setDialog({ kind: "start", run: null })}>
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
              onRetry={(run) => setDialog({ kind: "start", run })}
              onRevoke={(run) => setDialog({ kind: "revoke", run })}
            />
          )}
          <Receipts mandate={mandate} />
        </div>
      </div>
      {receiptId && <ReceiptDialog mandateId={mandate.mandateId} id={receiptId} />}
      {dialog?.kind === "start" && (
        <StartDialog mandate={mandate} retried={dialog.run} onStarted={setStarted} onClose={() => setDialog(null)} />
      )}
      {started && !dialog && <RunTokenDialog {...started} onClose={() => setStarted(null)} />}
      {dialog?.kind === "revoke" && (
        <RevokeDialog
          mandate={mandate}
          run={dialog.run}
          listedRuns={runs}
          isListComplete={paging.cursor === undefined && runsQuery.data?.next === null}
          onClose={() => setDialog(null)}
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
