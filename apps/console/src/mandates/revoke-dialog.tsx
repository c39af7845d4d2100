/** The dialog that revokes a run or a whole mandate, and says which runs that will end. */

import { api } from "../api/client.ts";
import { useSignIn } from "../sign-in/current.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { readText, TextField } from "../ui/fields.tsx";
import { Notice } from "../ui/states.tsx";
import { formatNumber, Name, pluralize } from "../ui/text.tsx";
import { announce } from "../ui/toasts.tsx";
import { shortId } from "./badges.tsx";
import { activeDescendants } from "./delegation.ts";
import { type Mandate, type Run, refreshMandates } from "./queries.ts";

const RUNS_NAMED_MAX = 6;

type RevokeDialogProps = {
  readonly mandate: Mandate;
  /** The run to revoke, or null to revoke the whole mandate. */
  readonly run: Run | null;
  readonly listedRuns: readonly Run[];
  readonly isListComplete: boolean;
  readonly onClose: () => void;
};

export function RevokeDialog({ mandate, run, listedRuns, isListComplete, onClose }: RevokeDialogProps) {
  const actorPrincipal = useSignIn().name;
  async function revoke(form: FormData): Promise<void> {
    const [params, reason] = [{ path: { id: run?.runId ?? mandate.mandateId } }, readText(form, "reason")];
    const { affectedRunIds } = await (run
      ? api.POST("/api/runs/{id}/revoke", { params, body: { reason } })
      : api.POST("/api/mandates/{id}/revoke", { params, body: { reason, actorPrincipal } }));
    await refreshMandates();
    announce(`${run ? "" : "The mandate is revoked. "}${pluralize(affectedRunIds.length, "run")} ended.`);
  }
  const ending = [...(run ? [run] : []), ...activeDescendants(listedRuns, run?.runId ?? null)];
  return (
    <FormDialog
      title={run ? `Revoke run ${shortId(run.runId)}?` : "Revoke this mandate?"}
      submitLabel={run ? "Revoke run" : "Revoke mandate"}
      isDangerous
      onSubmit={revoke}
      onClose={onClose}
    >
      <p>
        {run
          ? "This run and every run below it end at once, and none of them can be retried."
          : "Every run under it ends at once, and no new one can start."}{" "}
        A call that was already allowed still completes. The receipts are kept. This cannot be undone.
      </p>
      {ending.length > 0 && (
        <Notice tone="caution">
          <b>{isListComplete ? "What ends now" : "Among the runs that end now"}</b>
          <ul>
            {ending.slice(0, RUNS_NAMED_MAX).map(({ runId, agentPrincipal }) => (
              <li key={runId}>
                <Name text={agentPrincipal} /> <code>{shortId(runId)}</code>
              </li>
            ))}
            {ending.length > RUNS_NAMED_MAX && <li>and {formatNumber(ending.length - RUNS_NAMED_MAX)} more</li>}
          </ul>
        </Notice>
      )}
      <TextField label="Reason" name="reason" required maxLength={2000} hint="It is kept in the audit." />
    </FormDialog>
  );
}
