/** Buttons, links that look like buttons, and the button that copies text. */

import { Check, Copy, LoaderCircle, type LucideIcon } from "lucide-react";
import { type ComponentProps, useState } from "react";
import { Link, type LinkProps } from "react-router";
import styles from "./button.module.css";
import { announce } from "./toasts.tsx";

type Look = { readonly look?: "primary" | "danger" | "plain" | "bare"; readonly icon?: LucideIcon };

type ButtonProps = Look & ComponentProps<"button"> & { readonly isBusy?: boolean };

/**
 * A busy button ignores clicks but keeps the focus, which a disabled one would lose. A button with only an icon needs
 * an `aria-label`.
 */
export function Button({ look = "plain", icon: Icon, isBusy = false, onClick, children, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      className={styles.button}
      data-look={look}
      aria-disabled={isBusy || undefined}
      onClick={isBusy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {isBusy ? <LoaderCircle className={styles.spinner} /> : Icon && <Icon />}
      {children}
    </button>
  );
}

/** The props of a button that shows only its icon. In a row, `subject` tells a screen reader what it acts on. */
export function iconOnly(icon: LucideIcon, verb: string, subject?: string) {
  return {
    look: "bare",
    icon,
    title: verb,
    "aria-label": subject === undefined ? verb : `${verb} ${subject}`,
  } as const;
}

export function ButtonLink({ look = "plain", icon: Icon, children, ...rest }: Look & LinkProps) {
  return (
    <Link className={styles.button} data-look={look} {...rest}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
}

export function CopyButton({ text, label }: { readonly text: string; readonly label: string }) {
  const [copied, setCopied] = useState<string | null>(null);
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(text);
    } catch {
      announce("This browser does not let the page copy. Select the text instead.");
    }
  }
  const isCopied = copied === text;
  return (
    <Button
      look="bare"
      icon={isCopied ? Check : Copy}
      aria-label={isCopied ? "Copied" : label}
      title={label}
      onClick={copy}
      onBlur={() => setCopied(null)}
    />
  );
}
