/** Short messages that confirm an action and then disappear. */

import { useEffect, useState } from "react";
import styles from "./toasts.module.css";

const SHOWN_MS = 5000;
let show = (_toast: { readonly text: string }): void => {};

/** Announces that something succeeded. Show a failure next to what failed instead, where it stays visible. */
export function announce(text: string): void {
  show({ text });
}

export function Toasts() {
  const [toast, setToast] = useState<{ readonly text: string } | null>(null);
  useEffect(() => {
    show = setToast;
    const timer = toast && setTimeout(() => setToast(null), SHOWN_MS);
    return () => clearTimeout(timer ?? undefined);
  }, [toast]);
  return (
    <div role="status" aria-label="Notices" className={styles.toasts}>
      {toast && <p>{toast.text}</p>}
    </div>
  );
}
