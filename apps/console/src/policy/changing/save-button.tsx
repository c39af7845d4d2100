/** The button that saves the draft as the policy, after a review of its diff and warnings. */

import { Save } from "lucide-react";
import { useState } from "react";
import { Button } from "../../ui/button.tsx";
import { type Closable, Dialog, DialogButton } from "../../ui/dialog.tsx";
import { Failure, Loading, Notice } from "../../ui/states.tsx";
import { NameItems, pluralize } from "../../ui/text.tsx";
import { usePolicyState } from "../context.ts";
import { type Policy, savePolicy } from "../queries.ts";
import { ChangeDialog, draftBase } from "./change-dialog.tsx";

const WARNINGS_SHOWN_MAX = 3;

export function SaveButton() {
  const { policy } = usePolicyState().draft.check;
  const dialog = (closable: Closable) =>
    policy ? <SaveDialog policy={policy} {...closable} /> : <NotReady {...closable} />;
  return (
    <DialogButton look="primary" icon={Save} dialog={dialog}>
      Review and save
    </DialogButton>
  );
}

function SaveDialog({ policy, onClose }: Closable & { readonly policy: Policy }) {
  const { draft } = usePolicyState();
  const [base] = useState(draftBase(draft.baseVersion));
  const warnings = [...new Set(draft.check.findings?.warnings)];

  return (
    <ChangeDialog
      title="Save the draft?"
      submitLabel="Save"
      next={policy}
      base={base}
      onSubmit={(version) => savePolicy(policy, version)}
      onChanged={draft.discard}
      onClose={onClose}
    >
      <p>It holds from the next call, in open sessions too. Comments and layout are not stored.</p>
      {warnings.length > 0 && (
        <Notice tone="caution">
          The draft has {pluralize(warnings.length, "warning")}.
          <ul>
            <NameItems texts={warnings.slice(0, WARNINGS_SHOWN_MAX)} />
            {warnings.length > WARNINGS_SHOWN_MAX && <li>The editor lists the rest.</li>}
          </ul>
        </Notice>
      )}
    </ChangeDialog>
  );
}

function NotReady({ onClose }: Closable) {
  const { isPending, error, refetch } = usePolicyState().draft.check;
  const actions = <Button onClick={onClose}>Close</Button>;
  return (
    <Dialog
      title={isPending ? "Checking the draft" : "The draft cannot be saved yet"}
      onClose={onClose}
      actions={actions}
    >
      <Failure error={error} onRetry={refetch} />
      {isPending ? <Loading /> : !error && <p>It has errors. They are listed below the editor.</p>}
    </Dialog>
  );
}
