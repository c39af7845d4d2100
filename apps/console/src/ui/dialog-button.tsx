/** Buttons that open a dialog, and keep track of whether it is open. */

import type { LucideIcon } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import { Button } from "./button.tsx";
import { FormDialog } from "./dialog.tsx";

export type Closable = { readonly onClose: () => void };

type DialogButtonProps = ComponentProps<typeof Button> & { readonly dialog: (closable: Closable) => ReactNode };

export function DialogButton({ dialog, ...button }: DialogButtonProps) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button {...button} onClick={() => setOpen(true)} />
      {isOpen && dialog({ onClose: () => setOpen(false) })}
    </>
  );
}

/** The props of a row's button that shows only its icon. */
export function iconOnly(icon: LucideIcon, verb: string, subject: string) {
  return { look: "bare", icon, title: verb, "aria-label": `${verb} ${subject}` } as const;
}

type ConfirmedButtonProps = {
  readonly button: ComponentProps<typeof Button>;
  readonly question: ReactNode;
  readonly answer: string;
  readonly onConfirm: () => Promise<unknown>;
  /** An explanation of what will happen. */
  readonly children: ReactNode;
};

/** A button that asks for confirmation before a dangerous action. */
export function ConfirmedButton({ button, question, answer, onConfirm, children }: ConfirmedButtonProps) {
  const dialog = (closable: Closable) => (
    <FormDialog title={question} submitLabel={answer} isDangerous onSubmit={onConfirm} {...closable}>
      {children}
    </FormDialog>
  );
  return <DialogButton {...button} dialog={dialog} />;
}
