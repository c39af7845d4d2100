/** The pair of form fields, an amount and a unit, that give the lifetime of a mandate or a run. */

import { readText, SelectField, TextField } from "../ui/fields.tsx";
import styles from "./mandates.module.css";

const UNITS = { 60: "minutes", 3600: "hours", 86400: "days" };

type LifetimeProps = { readonly amount: number; readonly unitSeconds: keyof typeof UNITS; readonly hint: string };

export function LifetimeField({ amount, unitSeconds, hint }: LifetimeProps) {
  return (
    <div className={styles.pair}>
      <TextField label="Lasts for" name="lifetime" type="number" min={1} required defaultValue={amount} hint={hint} />
      <SelectField label="Unit" name="unit" options={UNITS} defaultValue={unitSeconds} />
    </div>
  );
}

export function readLifetimeSeconds(form: FormData): number {
  return Number(readText(form, "lifetime")) * Number(readText(form, "unit"));
}
