/** The buttons that set, promote and remove the shadow policy. */

import { ArrowUpToLine, Layers, Trash2 } from "lucide-react";
import { useState } from "react";
import { type Answer, api, ask } from "../../api/client.ts";
import { Button } from "../../ui/button.tsx";
import { FormDialog } from "../../ui/dialog.tsx";
import { Notice } from "../../ui/states.tsx";
import { announce } from "../../ui/toasts.tsx";
import { ChangeDialog } from "../changing/change-dialog.tsx";
import { draftBase, overtaking, shadowBase } from "../changing/overtaking.ts";
import { PolicyDiff } from "../changing/policy-diff.tsx";
import { announceSaved } from "../changing/saving.ts";
import { useSection } from "../context.ts";
import { changing, FLOW, type Policy } from "../queries.ts";
import { stanceOf } from "../stance.tsx";
import { EnforceField } from "./enforce-field.tsx";

export type Shadow = Answer<`${typeof FLOW}/shadow`>;

export function SetButton({ isReplacing }: { readonly isReplacing: boolean }) {
  const { saved, tenant, draft } = useSection();
  const { policy, isPending } = draft.check;
  const [isAsking, setAsking] = useState(false);

  async function set(policy: Policy, form: FormData): Promise<void> {
    const { id } = await changing(ask(api.PUT(`${FLOW}/shadow`, { body: { policy, enforce: form.has("enforce") } })));
    announce(`The draft is running as shadow ${id}.`);
  }

  return (
    <>
      <Button
        look={isReplacing ? "plain" : "primary"}
        icon={Layers}
        isBusy={isPending}
        disabled={!policy && !isPending}
        onClick={() => setAsking(true)}
      >
        {isReplacing ? "Replace with the draft" : "Set the draft as the shadow"}
      </Button>
      {isAsking && policy && (
        <FormDialog
          title="Set the draft as the shadow?"
          submitLabel="Set the shadow"
          isWide
          onSubmit={(form) => set(policy, form)}
          onClose={() => setAsking(false)}
        >
          <p>
            It is judged on the calls from now on, and answers none of them.
            {isReplacing && <b> The present shadow and its report will be lost.</b>}
          </p>
          {draft.isOvertaken && (
            <Notice tone="caution">
              {overtaking(draftBase(draft.baseVersion), saved.version)} Promoting this shadow may undo that change.
            </Notice>
          )}
          <PolicyDiff before={saved.policy} after={policy} label="From the saved policy to the draft" />
          <EnforceField name="enforce" defaultChecked={tenant.mode === "monitor" || stanceOf(policy) === "monitor"} />
        </FormDialog>
      )}
    </>
  );
}

export function PromoteButton({ shadow }: { readonly shadow: Shadow }) {
  const { draft } = useSection();
  // This is the shadow as it was when the dialog opened, so that a replacement is never promoted unread.
  const [read, setRead] = useState<Shadow | null>(null);

  async function promote({ id, policy_version }: Shadow, version: number): Promise<void> {
    announceSaved(await ask(api.POST(`${FLOW}/shadow/promote`, { body: { id, force: version !== policy_version } })));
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
  const [isAsking, setAsking] = useState(false);

  async function remove(): Promise<void> {
    await changing(ask(api.DELETE(`${FLOW}/shadow`)));
    announce("The shadow is removed.");
  }

  return (
    <>
      <Button look="bare" icon={Trash2} onClick={() => setAsking(true)}>
        Remove the shadow
      </Button>
      {isAsking && (
        <FormDialog
          title="Remove the shadow?"
          submitLabel="Remove"
          isDangerous
          onSubmit={remove}
          onClose={() => setAsking(false)}
        >
          <p>Its policy and its report will be lost. The policy in force stays as it is.</p>
        </FormDialog>
      )}
    </>
  );
}
