import { useEffect, useState } from "react";
import styles from "./toasts.module.css";

const SHOWN_MS = 5000;
let show = (_toast: { readonly text: string }): void => {};

/** Says that something was done. A failure belongs beside what failed, where it stays. */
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
