/** An editable list in a form, in which each entry has several fields. */
import { Plus, X } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { Button } from "./button.tsx";
import styles from "./field-rows.module.css";

type FieldRowsProps<Entry> = {
  readonly legend: string;
  readonly hint: ReactNode;
  /** What one entry is called, such as "header". */
  readonly noun: string;
  readonly initial: readonly Entry[];
  /** Renders the fields of one entry. `entry` is undefined for a row that was just added. */
  readonly children: (entry: Entry | undefined) => ReactNode;
};

export function FieldRows<Entry>({ legend, hint, noun, initial, children }: FieldRowsProps<Entry>) {
  const [rows, setRows] = useState<{ key: number; entry?: Entry }[]>(initial.map((entry, key) => ({ key, entry })));
  const addButton = useRef<HTMLButtonElement>(null);
  function add(): void {
    flushSync(() => setRows([...rows, { key: (rows.at(-1)?.key ?? 0) + 1 }]));
    addButton.current?.previousElementSibling?.querySelector("input")?.focus();
  }
  function remove(key: number): void {
    setRows(rows.filter((row) => row.key !== key));
    addButton.current?.focus();
  }
  return (
    <fieldset className={styles.rows}>
      <legend>{legend}</legend>
      <p className="quiet">{hint}</p>
      {rows.map(({ key, entry }, index) => (
        <fieldset key={key} aria-label={`${noun} ${index + 1}`}>
          <div>{children(entry)}</div>
          <Button look="bare" icon={X} aria-label={`Remove ${noun} ${index + 1}`} onClick={() => remove(key)} />
        </fieldset>
      ))}
      <Button ref={addButton} icon={Plus} onClick={add}>
        Add a {noun}
      </Button>
    </fieldset>
  );
}

/** Returns a function for each row that reads the row's fields by name. Every row must have the field `first`. */
export function readRows(form: FormData, first: string): ((name: string) => string)[] {
  return form.getAll(first).map((_, index) => (name) => String(form.getAll(name)[index] ?? "").trim());
}
