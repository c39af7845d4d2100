/** The Shadow tab, which shows the shadow policy and its report on live calls, and sets, promotes or removes it. */

import { useQuery } from "@tanstack/react-query";
import { ArrowUpToLine, Layers, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, type ResponseBody } from "../../api/client.ts";
import { hasStatus } from "../../api/errors.ts";
import { Button } from "../../ui/button.tsx";
import { type Closable, ConfirmedButton, DialogButton, FormDialog } from "../../ui/dialog.tsx";
import { Card, Facts } from "../../ui/page.tsx";
import { Empty, EmptyCard, Liveness, Loaded, Notice } from "../../ui/states.tsx";
import { Time } from "../../ui/time.tsx";
import { announce } from "../../ui/toasts.tsx";
import { ChangeDialog, describeConflict, draftBase, shadowBase } from "../changing/change-dialog.tsx";
import { PolicyDiff } from "../changing/policy-diff.tsx";
import { usePolicyState } from "../context.ts";
import { DraftErrors } from "../draft/draft-state.tsx";
import { effectiveMode, ModeBadge } from "../mode.tsx";
import { announceSaved, FLOW, type Policy, storedKey, withReload } from "../queries.ts";
import { ReportView } from "../report/report-view.tsx";
import { EnforceField } from "./replay-form.tsx";

const POLL_MS = 5000;
const CATCHING_UP_POLL_MS = 500;

export function ShadowTab() {
  const query = useQuery<Shadow | null>({
    queryKey: storedKey("shadow"),
    refetchInterval: ({ state }) => (state.data?.caught_up === false ? CATCHING_UP_POLL_MS : POLL_MS),
    queryFn: ({ signal }) =>
      api.GET(`${FLOW}/shadow`, { signal }).catch((error) => {
        if (hasStatus(error, 404)) return null;
        throw error;
      }),
  });
  return (
    <>
      <DraftErrors />
      <Loaded query={query}>
        {(shadow) => (shadow ? <Running shadow={shadow} error={query.error} /> : <NoShadow />)}
      </Loaded>
      {query.error && query.data === undefined && (
        // A shadow that keeps failing has no report, and the user must still be able to replace or remove it.
        <div className="row">
          <SetButton isReplacing />
          <RemoveButton />
        </div>
      )}
    </>
  );
}

function NoShadow() {
  return (
    <EmptyCard icon={Layers} title="No shadow is running" action={<SetButton isReplacing={false} />}>
      A shadow judges live calls beside the policy in force, and answers none of them. Read its report for a while, and
      then promote it.
    </EmptyCard>
  );
}

function Running({ shadow, error }: { readonly shadow: Shadow; readonly error: Error | null }) {
  const { saved, draft } = usePolicyState();
  const isOfDraft = JSON.stringify(shadow.policy) === JSON.stringify(draft.check.policy);
  const actions = (
    <>
      <RemoveButton />
      <SetButton isReplacing />
      <PromoteButton shadow={shadow} />
    </>
  );
  return (
    <>
      <Card title={`Shadow ${shadow.id}`} lead="It judges live calls, and answers none of them." actions={actions}>
        <Facts
          of={{
            Set: <Time at={shadow.set_at} as="date" />,
            "Its own mode": (
              <span className="row">
                <ModeBadge mode={effectiveMode(shadow.policy)} /> {shadow.enforce && "Reported as if enforced"}
              </span>
            ),
            "Your draft": isOfDraft ? "The same policy" : "Another policy",
          }}
        />
        {shadow.policy_version !== saved.version && (
          <Notice tone="caution">
            {describeConflict(shadowBase(shadow.policy_version), saved.version)} Promoting it may undo that change.
          </Notice>
        )}
        <details>
          <summary>What promoting it would change</summary>
          <PolicyDiff before={saved.policy} after={shadow.policy} label="From the saved policy to the shadow" />
        </details>
      </Card>
      {shadow.report.calls === 0 && shadow.caught_up ? (
        <Card title="Report so far" actions={<Liveness error={error} />}>
          <Empty icon={Layers} title="No calls since the shadow was set">
            The report fills in as agents make calls.
          </Empty>
        </Card>
      ) : (
        <ReportView report={shadow.report} title="Report so far" actions={<Liveness error={error} />}>
          {!shadow.caught_up && <Notice>The shadow is catching up, so the latest calls are missing.</Notice>}
        </ReportView>
      )}
    </>
  );
}

export type Shadow = ResponseBody<`${typeof FLOW}/shadow`>;

function SetButton({ isReplacing }: { readonly isReplacing: boolean }) {
  const { saved, tenant, draft } = usePolicyState();
  const { policy, isPending } = draft.check;

  async function set(policy: Policy, form: FormData): Promise<void> {
    const { id } = await withReload(api.PUT(`${FLOW}/shadow`, { body: { policy, enforce: form.has("enforce") } }));
    announce(`The draft is running as shadow ${id}.`);
  }

  const dialog = (closable: Closable) =>
    policy && (
      <FormDialog
        title="Set the draft as the shadow?"
        submitLabel="Set the shadow"
        isWide
        onSubmit={(form) => set(policy, form)}
        {...closable}
      >
        <p>
          It is judged on the calls from now on, and answers none of them.
          {isReplacing && <b> The present shadow and its report will be lost.</b>}
        </p>
        {draft.isOutdated && (
          <Notice tone="caution">
            {describeConflict(draftBase(draft.baseVersion), saved.version)} Promoting this shadow may undo that change.
          </Notice>
        )}
        <PolicyDiff before={saved.policy} after={policy} label="From the saved policy to the draft" />
        <EnforceField
          name="enforce"
          defaultChecked={tenant.mode === "monitor" || effectiveMode(policy) === "monitor"}
        />
      </FormDialog>
    );

  return (
    <DialogButton
      look={isReplacing ? "plain" : "primary"}
      icon={Layers}
      isBusy={isPending}
      disabled={!policy && !isPending}
      dialog={dialog}
    >
      {isReplacing ? "Replace with the draft" : "Set the draft as the shadow"}
    </DialogButton>
  );
}

function PromoteButton({ shadow }: { readonly shadow: Shadow }) {
  const { draft } = usePolicyState();
  // This is the shadow as it was when the dialog opened, so that a replacement is never promoted unread.
  const [read, setRead] = useState<Shadow | null>(null);

  async function promote({ id, policy_version }: Shadow, version: number): Promise<void> {
    announceSaved(await api.POST(`${FLOW}/shadow/promote`, { body: { id, force: version !== policy_version } }));
  }

  return (
    <>
      <Button look="primary" icon={ArrowUpToLine} onClick={() => setRead(shadow)}>
        Promote
      </Button>
      {read && (
        <ChangeDialog
          title={`Promote shadow ${read.id}?`}
          submitLabel="Promote"
          next={read.policy}
          base={shadowBase(read.policy_version)}
          onSubmit={(version) => promote(read, version)}
          onChanged={() => JSON.stringify(read.policy) === JSON.stringify(draft.check.policy) && draft.discard()}
          onClose={() => setRead(null)}
        >
          <p>It is saved as the policy, in its own mode, and holds from the next call. The shadow ends.</p>
        </ChangeDialog>
      )}
    </>
  );
}

function RemoveButton() {
  async function remove(): Promise<void> {
    await withReload(api.DELETE(`${FLOW}/shadow`));
    announce("The shadow is removed.");
  }

  return (
    <ConfirmedButton
      button={{ look: "bare", icon: Trash2, children: "Remove the shadow" }}
      question="Remove the shadow?"
      answer="Remove"
      onConfirm={remove}
    >
      <p>Its policy and its report will be lost. The policy in force stays as it is.</p>
    </ConfirmedButton>
  );
}
