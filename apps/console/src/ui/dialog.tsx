/** Modal dialogs, with and without a form, and the buttons that open them. */

import { useMutation } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { type ComponentProps, type ReactNode, useId, useLayoutEffect, useRef, useState } from "react";
import { Button } from "./button.tsx";
import styles from "./dialog.module.css";
import { submitTo } from "./fields.tsx";
import { Failure } from "./states.tsx";

type DialogProps = {
  readonly title: ReactNode;
  readonly isWide?: boolean;
  readonly onClose: () => void;
  readonly children: ReactNode;
};

/** If `onClose` is null, Escape does not close the dialog. `actions` are the buttons at its foot. */
type Closing = { readonly onClose: (() => void) | null; readonly actions?: ReactNode };

/** A modal that is open for as long as it is rendered. Afterwards the focus returns to where it was, or to the page. */
export function Dialog({ title, isWide = false, onClose, actions, children }: Omit<DialogProps, "onClose"> & Closing) {
  const [id, ref] = [useId(), useRef<HTMLDialogElement>(null)];
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    return () => {
      dialog?.close();
      requestAnimationFrame(() => {
        if (document.activeElement === document.body) document.querySelector("main")?.focus({ preventScroll: true });
      });
    };
  }, [ref]);
  return (
    <dialog
      ref={ref}
      className={styles.dialog}
      data-wide={isWide || undefined}
      aria-labelledby={id}
      onCancel={(event) => onClose || event.preventDefault()}
      // A browser closes a dialog on a second Escape even if the page cancels it, so it may have to be reopened.
      onClose={({ currentTarget }) => currentTarget.open || (onClose ? onClose() : currentTarget.showModal())}
    >
      <div className="stack">
        <h2 id={id}>{title}</h2>
        {children}
        {actions && <div className={styles.actions}>{actions}</div>}
      </div>
    </dialog>
  );
}

type FormDialogProps = DialogProps & {
  readonly submitLabel: string;
  readonly isDangerous?: boolean;
  /** The dialog closes when this succeeds. If it fails, the dialog shows the error and keeps what was typed. */
  readonly onSubmit: (form: FormData) => Promise<unknown>;
};

/** A dialog with a form and a submit button. Without fields, it serves as a confirmation. */
export function FormDialog({ submitLabel, isDangerous = false, onSubmit, children, ...dialog }: FormDialogProps) {
  const { mutate, isPending, error } = useMutation({ mutationFn: onSubmit });
  return (
    <Dialog {...dialog}>
      <form
        className="stack"
        onSubmit={submitTo((form) => !isPending && mutate(form, { onSuccess: () => dialog.onClose() }))}
      >
        {children}
        <Failure error={error} />
        <div className={styles.actions}>
          <Button onClick={dialog.onClose}>Cancel</Button>
          <Button type="submit" look={isDangerous ? "danger" : "primary"} isBusy={isPending}>
            {submitLabel}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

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

/** The main button of a list, which opens the dialog that adds an entry. */
export function AddButton({ label, dialog }: Pick<DialogButtonProps, "dialog"> & { readonly label: string }) {
  return (
    <DialogButton look="primary" icon={Plus} dialog={dialog}>
      {label}
    </DialogButton>
  );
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
