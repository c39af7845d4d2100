import { type ReactNode, useEffect } from "react";
import { Button } from "./button.tsx";
import { Dialog, DialogActions } from "./dialog.tsx";
import { Notice } from "./states.tsx";
import { Snippet } from "./text.tsx";

type SecretDialogProps = {
  readonly title: string;
  /** Such as "key". */
  readonly noun: string;
  readonly secret: string;
  readonly onClose: () => void;
  /** How to use it. */
  readonly children: ReactNode;
};

/** For a secret that the server gives once. Escape does not close it, and a reload asks first. */
export function SecretDialog({ title, noun, secret, onClose, children }: SecretDialogProps) {
  useEffect(() => {
    const askFirst = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", askFirst);
    return () => removeEventListener("beforeunload", askFirst);
  }, []);
  return (
    <Dialog title={title} onClose={null}>
      <Notice tone="caution">Copy this {noun} now. It cannot be shown again.</Notice>
      <Snippet text={secret} label={`the ${noun}`} />
      {children}
      <DialogActions>
        <Button look="primary" onClick={onClose}>
          I have copied it
        </Button>
      </DialogActions>
    </Dialog>
  );
}
