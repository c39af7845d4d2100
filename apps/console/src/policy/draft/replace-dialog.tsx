/** The dialog that asks before unsaved changes to the draft are discarded. */

import type { ReactNode } from "react";
import { FormDialog } from "../../ui/dialog.tsx";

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
