/** The dialog for a secret that the server shows only once. */

import { type ReactNode, useEffect } from "react";
import { Button } from "./button.tsx";
import { Dialog } from "./dialog.tsx";
import { Notice } from "./states.tsx";
import { Snippet } from "./text.tsx";

type SecretDialogProps = {
  readonly title: string;
  /** What the secret is called, such as "key". */
  readonly noun: string;
  readonly secret: string;
  readonly onClose: () => void;
  /** An explanation of how to use the secret. */
  readonly children: ReactNode;
};

/** Escape does not close this dialog, and the browser asks before a reload, so the secret is not lost by accident. */
export function SecretDialog({ title, noun, secret, onClose, children }: SecretDialogProps) {
  useEffect(() => {
    const askFirst = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", askFirst);
    return () => removeEventListener("beforeunload", askFirst);
  }, []);
  const actions = (
    <Button look="primary" onClick={onClose}>
      I have copied it
    </Button>
  );
  return (
    <Dialog title={title} onClose={null} actions={actions}>
      <Notice tone="caution">Copy this {noun} now. It cannot be shown again.</Notice>
      <Snippet text={secret} label={`the ${noun}`} />
      {children}
    </Dialog>
  );
}
