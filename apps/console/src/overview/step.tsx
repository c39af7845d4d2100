import { Check } from "lucide-react";
import { type ReactNode, type Ref, useId } from "react";
import { Badge } from "../ui/badge.tsx";
import styles from "./steps.module.css";

type StepProps = {
  readonly number: number;
  readonly title: string;
  readonly isDone: boolean;
  /** The heading takes the focus when the control that had it disappears. */
  readonly headingRef?: Ref<HTMLHeadingElement>;
  readonly children: ReactNode;
};

export function Step({ number, title, isDone, headingRef, children }: StepProps) {
  const id = useId();
  return (
    <li className={styles.step}>
      <span className={styles.number} data-tone={isDone ? "good" : "accent"} aria-hidden="true">
        {isDone ? <Check /> : number}
      </span>
      <section className="stack" aria-labelledby={id}>
        <header className="row">
          <h3 id={id} ref={headingRef} tabIndex={-1}>
            {title}
          </h3>
          {isDone && <Badge tone="good">Done</Badge>}
        </header>
        {children}
      </section>
    </li>
  );
}
