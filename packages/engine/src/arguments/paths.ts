import { isJsonList, type Json } from "./json.ts";

/** `key` is the nearest one above the value. `mayBeMissed`: only a lenient server would find it there. */
export type Found = { readonly key: string; readonly value: Json; readonly mayBeMissed: boolean };

/** Gives the JSON that a string holds, or null. */
type Unpack = (text: string) => Json;

/** The values at a condition's path. With `unpack` it is read leniently: in any case, and through JSON in a string. */
export function valuesAt(root: Json, steps: readonly string[], unpack: Unpack | null): Found[] {
  const start: Found[] = [{ key: "", value: root, mayBeMissed: false }];
  return steps.reduce((found, step) => stepFrom(found, step, unpack), start).filter(({ value }) => value !== null);
}

function stepFrom(pending: Found[], step: string, unpack: Unpack | null): Found[] {
  const found: Found[] = [];
  // After `**`, a list and each of its items lead to the same members.
  const visited = new Set<Json>();
  const [lowerStep, isPosition] = [step.toLowerCase(), /^\d+$/.test(step)];
  const leadsOn = (value: Json) =>
    typeof value === "object" || (unpack !== null && typeof value === "string" && /^\s*[[{]/.test(value));
  for (let each = pending.pop(); each; each = pending.pop()) {
    const { key, value, mayBeMissed } = each;
    if (typeof value === "object" && (visited.has(value) || !visited.add(value))) continue;
    if (step === "**") found.push(each);
    if (unpack && typeof value === "string" && leadsOn(value))
      pending.push({ key, value: unpack(value), mayBeMissed: true });
    if (typeof value !== "object" || value === null) continue;
    if (!isJsonList(value)) {
      for (const name of Object.keys(value)) {
        const isExact = step === "*" || step === name;
        if (step !== "**" && !isExact && !(unpack && lowerStep === name.toLowerCase())) continue;
        const member = {
          key: name,
          value: value[name] ?? null,
          mayBeMissed: mayBeMissed || (step !== "**" && !isExact),
        };
        (step === "**" ? pending : found).push(member);
      }
    } else if (isPosition) found.push({ key, value: value[Number(step)] ?? null, mayBeMissed });
    else {
      for (const item of value) {
        if (step === "*") found.push({ key, value: item, mayBeMissed });
        else if (leadsOn(item)) pending.push({ key, value: item, mayBeMissed });
      }
    }
  }
  return found;
}
