/** Shows the state of the draft on the tabs that use it, and asks before its unsaved changes are discarded. */

import type { ReactNode } from "react";
import { ButtonLink } from "../../ui/button.tsx";
import { FormDialog } from "../../ui/dialog.tsx";
import { Failure, Notice } from "../../ui/states.tsx";
import { tabs, usePolicyState } from "../context.ts";

/** Says why the draft cannot be used. It shows nothing if the draft is valid. */
export function DraftErrors() {
  const { check } = usePolicyState().draft;
  if (check.isPending)
    return (
      <span className="unseen" role="status" aria-busy="true">
        Checking the draft
      </span>
    );
  if (check.error) return <Failure error={check.error} onRetry={check.refetch} />;
  if (check.policy) return null;
  return (
    <Notice tone="caution" action={<ButtonLink to={tabs.editor}>Go to the editor</ButtonLink>}>
      The draft has errors. Mend them first.
    </Notice>
  );
}

/** One sentence on how the draft relates to the saved policy. */
export function useDraftSummary(): string {
  const { saved, draft } = usePolicyState();
  if (draft.isEdited) return "The draft has unsaved changes.";
  return saved.policy ? `The draft is the same as version ${saved.version}.` : "The draft is the starter policy.";
}

type Props = {
  /** What takes the draft's place. */
  readonly children: ReactNode;
  readonly onConfirm: () => void;
  readonly onClose: () => void;
};

export function ReplaceDialog({ children, onConfirm, onClose }: Props) {
  return (
    <FormDialog
      title="Discard the draft?"
      submitLabel="Discard"
      isDangerous
      onSubmit={async () => onConfirm()}
      onClose={onClose}
    >
      <p>Its unsaved changes will be lost, and the editor will show {children}.</p>
    </FormDialog>
  );
}
