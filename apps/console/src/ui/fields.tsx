/** Labelled form fields, and the functions that read a submitted form. */

import { type ComponentProps, type ReactNode, type SubmitEvent, useId } from "react";
import styles from "./fields.module.css";

type Labelled = { readonly label: string; readonly hint?: ReactNode; readonly isCode?: boolean };
type ControlProps = { readonly id: string; readonly "aria-describedby"?: string; readonly "data-code"?: true };

type FieldProps = Labelled & { readonly children: (control: ControlProps) => ReactNode };

function Field({ label, hint, isCode, children }: FieldProps) {
  const id = useId();
  const hintId = hint ? `${id}-hint` : undefined;
  return (
    <div className={styles.field}>
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": hintId, "data-code": isCode || undefined })}
      {hint && <p id={hintId}>{hint}</p>}
    </div>
  );
}

/** These props keep a phone from autocorrecting a name or a key. */
const AS_TYPED = { autoCapitalize: "none", autoCorrect: "off", autoComplete: "off", spellCheck: false };

export function TextField({ label, hint, isCode, ...rest }: Labelled & ComponentProps<"input">) {
  return <Field {...{ label, hint, isCode }}>{(control) => <input {...control} {...AS_TYPED} {...rest} />}</Field>;
}

export function TextArea({ label, hint, isCode, ...rest }: Labelled & ComponentProps<"textarea">) {
  return (
    <Field {...{ label, hint, isCode }}>
      {(control) => <textarea rows={3} {...control} {...(isCode && AS_TYPED)} {...rest} />}
    </Field>
  );
}

export function isKeyOf<Option extends string>(
  options: Readonly<Record<Option, unknown>>,
  value: string,
): value is Option {
  return Object.hasOwn(options, value);
}

type Choices<Option extends string> = {
  /** The label of each value. */
  readonly options: Readonly<Record<Option, string>>;
  readonly onChoose?: (option: NoInfer<Option>) => void;
};

export function SelectField<Option extends string>(props: Labelled & Choices<Option> & ComponentProps<"select">) {
  const { label, hint, isCode, options, onChoose, ...rest } = props;
  const choose = (value: string) => isKeyOf(options, value) && onChoose?.(value);
  return (
    <Field {...{ label, hint, isCode }}>
      {(control) => (
        <select {...control} onChange={({ target }) => choose(target.value)} {...rest}>
          {Object.entries<string>(options).map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function CheckField({ label, ...rest }: { readonly label: ReactNode } & ComponentProps<"input">) {
  return (
    <label className={styles.check}>
      <input type="checkbox" {...rest} />
      <span>{label}</span>
    </label>
  );
}

/** Reads a field's value, without the surrounding spaces that pasting often adds. */
export function readText(form: FormData, name: string): string {
  return String(form.get(name) ?? "").trim();
}

/** Reads a field as a list. By default, lines or commas separate its entries. */
export function readList(form: FormData, name: string, separator = /[\n,]/): string[] {
  return readText(form, name)
    .split(separator)
    .map((entry) => entry.trim())
    .filter(Boolean);
}

/** Makes an `onSubmit` handler that keeps the browser from navigating, and passes on the form's values. */
export function submitTo(handle: (form: FormData) => unknown) {
  return (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    handle(new FormData(event.currentTarget));
  };
}
