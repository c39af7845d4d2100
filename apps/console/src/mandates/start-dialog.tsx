/** The dialogs that start or retry a run, and then show its run token once. */

import { api, SERVER_URL } from "../api/client.ts";
import { AgentField } from "../settings/agents/agent-field.tsx";
import { FormDialog } from "../ui/dialog.tsx";
import { readList, readText, TextArea } from "../ui/fields.tsx";
import { SecretDialog } from "../ui/secret-dialog.tsx";
import { Snippet } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { shortId } from "./badges.tsx";
import { LifetimeField, readLifetimeSeconds } from "./lifetime-field.tsx";
import { type Mandate, type Run, refreshMandates } from "./queries.ts";

export type Started = { readonly run: Run; readonly capability: string };

type StartDialogProps = {
  readonly mandate: Mandate;
  readonly retried: Run | null;
  readonly onStarted: (started: Started) => void;
  readonly onClose: () => void;
};

export function StartDialog({ mandate, retried, onStarted, onClose }: StartDialogProps) {
  async function start(form: FormData): Promise<void> {
    const tools = readList(form, "tools").map((tool) => ({ tool, route: "*", action: "*", resourceKind: "*" }));
    const body = {
      requestedPermissions: tools.length > 0 ? tools : null,
      agentId: readText(form, "agent") || null,
      ttlSeconds: readLifetimeSeconds(form),
    };
    const params = { path: { id: retried?.runId ?? mandate.mandateId } };
    onStarted(
      await (retried
        ? api.POST("/api/runs/{id}/retry", { params, body })
        : api.POST("/api/mandates/{id}/runs", { params, body })),
    );
    void refreshMandates();
  }
  const source = retried ? "the earlier run" : "the mandate";
  return (
    <FormDialog
      title={retried ? `Retry run ${shortId(retried.runId)}` : "Start a run"}
      submitLabel={retried ? "Retry" : "Start"}
      onSubmit={start}
      onClose={onClose}
    >
      <p>
        The new run gets a capability of its own. It shares the mandate's session and budgets, so all that earlier runs
        have read still counts.
      </p>
      <TextArea
        label="Tools"
        name="tools"
        isCode
        hint={`One a line, to narrow it. By default, all that ${source} holds.`}
      />
      <AgentField label="Agent" name="agent" blank={`That of ${source}`} />
      <LifetimeField amount={11} unitSeconds={60} hint="A day at most." />
    </FormDialog>
  );
}

export function RunTokenDialog({ run, capability, onClose }: Started & { readonly onClose: () => void }) {
  const variables = `HEADGATE_URL=${SERVER_URL}\nHEADGATE_RUN_ID=${run.runId}\nHEADGATE_CAPABILITY=${capability}`;
  return (
    <SecretDialog
      title={`Run ${shortId(run.runId)} has started`}
      noun="capability"
      secret={capability}
      onClose={onClose}
    >
      <p>
        It is all that the agent needs, and it lasts until <Time at={run.expiresAt} as="date" />. An MCP client sends it
        to the gateway in <code>Authorization: Bearer</code>. For <code>headgate mcp</code>, set these variables:
      </p>
      <Snippet text={variables} label="the variables" />
    </SecretDialog>
  );
}
