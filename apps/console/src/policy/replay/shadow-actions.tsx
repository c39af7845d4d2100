/** The buttons that set, promote and remove the shadow policy. */

import { ArrowUpToLine, Layers, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, type ResponseBody, unwrap } from "../../api/client.ts";
import { Button } from "../../ui/button.tsx";
import { FormDialog } from "../../ui/dialog.tsx";
import { type Closable, ConfirmedButton, DialogButton } from "../../ui/dialog-button.tsx";
import { Notice } from "../../ui/states.tsx";
import { announce } from "../../ui/toasts.tsx";
import { ChangeDialog } from "../changing/change-dialog.tsx";
import { describeConflict, draftBase, shadowBase } from "../changing/conflict.ts";
import { PolicyDiff } from "../changing/policy-diff.tsx";
import { usePolicyState } from "../context.ts";
import { effectiveMode } from "../mode.tsx";
import { announceSaved, FLOW, type Policy, withReload } from "../queries.ts";
import { EnforceField } from "./replay-form.tsx";

export type Shadow = ResponseBody<`${typeof FLOW}/shadow`>;

export function SetButton({ isReplacing }: { readonly isReplacing: boolean }) {
  const { saved, tenant, draft } = usePolicyState();
  const { policy, isPending } = draft.check;

  async function set(policy: Policy, form: FormData): Promise<void> {
    const { id } = await withReload(
      unwrap(api.PUT(`${FLOW}/shadow`, { body: { policy, enforce: form.has("enforce") } })),
    );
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

export function PromoteButton({ shadow }: { readonly shadow: Shadow }) {
  const { draft } = usePolicyState();
  // This is the shadow as it was when the dialog opened, so that a replacement is never promoted unread.
  const [read, setRead] = useState<Shadow | null>(null);

  async function promote({ id, policy_version }: Shadow, version: number): Promise<void> {
    announceSaved(
      await unwrap(api.POST(`${FLOW}/shadow/promote`, { body: { id, force: version !== policy_version } })),
    );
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

export function RemoveButton() {
  async function remove(): Promise<void> {
    await withReload(unwrap(api.DELETE(`${FLOW}/shadow`)));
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
