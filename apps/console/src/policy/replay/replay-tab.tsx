/** The Replay tab, which runs a replay job and shows its progress and its report. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { History } from "lucide-react";
import { useSearchParams } from "react-router";
import { api, type ResponseBody } from "../../api/client.ts";
import { hasStatus } from "../../api/errors.ts";
import { Button } from "../../ui/button.tsx";
import { Card } from "../../ui/page.tsx";
import { EmptyCard, Failure, Loaded, Notice } from "../../ui/states.tsx";
import { SaveButton } from "../changing/save-button.tsx";
import { usePolicyState } from "../context.ts";
import { DraftErrors } from "../draft/draft-state.tsx";
import { useSessionStorage } from "../draft/session-storage.ts";
import { FLOW } from "../queries.ts";
import { ReportView } from "../report/report-view.tsx";
import styles from "./replay.module.css";
import { ReplayForm } from "./replay-form.tsx";

const POLL_MS = 400;

type Job = ResponseBody<`${typeof FLOW}/replays/{id}`>;
/** A job does not say which policy it was given, so the browser remembers that. */
type Started = { readonly id: string; readonly policyJson: string };

export function ReplayTab() {
  const [query, setQuery] = useSearchParams();
  const [started, keep] = useSessionStorage<Started>("replay");
  const id = query.get("job") || started?.id;
  return (
    <>
      <DraftErrors />
      <ReplayForm
        onStarted={(id, policy) => {
          keep({ id, policyJson: JSON.stringify(policy) });
          setQuery({ job: id }, { replace: true });
        }}
      />
      {id ? (
        <JobView key={id} id={id} policyJson={id === started?.id ? started.policyJson : null} />
      ) : (
        <EmptyCard icon={History} title="No replay yet">
          Run one before you save, to see which calls the draft would newly block, hold or allow.
        </EmptyCard>
      )}
    </>
  );
}

function isUnfinished(job: Job | undefined): boolean {
  return job?.status === "queued" || job?.status === "running";
}

function JobView({ id, policyJson }: { readonly id: string; readonly policyJson: string | null }) {
  const params = { path: { id } };
  const job = useQuery({
    queryKey: ["policy-replay", id],
    queryFn: ({ signal }) => api.GET(`${FLOW}/replays/{id}`, { params, signal }),
    // Never refetch a finished job. The server forgets old jobs, and a report should stay while it is being read.
    staleTime: ({ state }) => (isUnfinished(state.data) ? 0 : Number.POSITIVE_INFINITY),
    refetchInterval: ({ state }) => isUnfinished(state.data) && !hasStatus(state.error, 404) && POLL_MS,
  });
  const cancel = useMutation({
    mutationFn: () => api.POST(`${FLOW}/replays/{id}/cancel`, { params }),
    onSuccess: () => job.refetch(),
  });
  if (hasStatus(job.error, 404))
    return (
      <Notice>This replay is no longer kept. The server holds the latest 20 until it restarts. Run it again.</Notice>
    );
  return (
    <Loaded query={job}>
      {({ status, progress, report, error }) => {
        if (report) return <Finished report={report} policyJson={policyJson} />;
        if (status === "cancelled") return <Notice>The replay was cancelled.</Notice>;
        if (status === "failed") return <Failure error={new Error(`The replay failed: ${error}`)} />;
        return (
          <Card>
            <div className={styles.progress}>
              <b role="status">{status === "queued" ? "Waiting for its turn" : "Replaying"}</b>
              <progress aria-label="Progress of the replay" value={progress} />
              <span className="number">{Math.floor(progress * 100)}%</span>
              <Button isBusy={cancel.isPending} onClick={() => cancel.mutate()}>
                Cancel the replay
              </Button>
            </div>
            <Failure error={cancel.error} />
          </Card>
        );
      }}
    </Loaded>
  );
}

type FinishedProps = { readonly report: NonNullable<Job["report"]>; readonly policyJson: string | null };

function Finished({ report, policyJson }: FinishedProps) {
  const { saved, draft } = usePolicyState();
  const isOfDraft = policyJson === JSON.stringify(draft.check.policy);
  const isSaved = policyJson === JSON.stringify(saved.policy);
  const staleWarning =
    policyJson === null
      ? "This replay was not started here, so it may be of another policy than your draft."
      : "The draft has changed since this replay. Run it again before you save.";
  return (
    <ReportView
      report={report}
      title="Report"
      actions={(draft.isEdited || !saved.policy) && isOfDraft && <SaveButton />}
    >
      {!isOfDraft && !draft.check.isPending && <Notice tone="caution">{staleWarning}</Notice>}
      {isSaved && (
        <Notice tone="good">The policy that was replayed is the one in force, version {saved.version}.</Notice>
      )}
    </ReportView>
  );
}
