import { embeddedJson, isJsonList, type Json } from "./json.ts";

/** `key` is the nearest one above the value. `mayBeMissed`: only a lenient server would find it there. */
export type Found = { readonly key: string; readonly value: Json; readonly mayBeMissed: boolean };

/** The values at a condition's path. Arguments are read leniently: in any case, and through JSON held in a string. */
export function valuesAt(root: Json, steps: readonly string[], isLenient: boolean): Found[] {
  let found: Found[] = [{ key: "", value: root, mayBeMissed: false }];
  for (const step of steps) {
    const pending = found;
    found = [];
    for (let each = pending.pop(); each; each = pending.pop()) {
      const { key, value, mayBeMissed } = each;
      if (step === "**") found.push(each);
      const inner = isLenient && typeof value === "string" ? embeddedJson(value) : undefined;
      if (inner !== undefined) pending.push({ key, value: inner, mayBeMissed: true });
      if (typeof value !== "object" || value === null) continue;
      const isList = isJsonList(value);
      const takesItem = step === "*" || /^\d+$/.test(step);
      for (const [name, member] of Object.entries(value)) {
        const child = { key: isList ? key : name, value: member, mayBeMissed };
        if (step === "**" || (isList && !takesItem)) pending.push(child);
        else if (step === "*" || step === name) found.push(child);
        else if (isLenient && step.toLowerCase() === name.toLowerCase()) found.push({ ...child, mayBeMissed: true });
      }
    }
    found = withoutRepeats(found);
  }
  return found.filter(({ value }) => value !== null);
}

/** After `**`, a list and each of its items lead to the same members. */
function withoutRepeats(found: readonly Found[]): Found[] {
  const seen = new Set<Json>();
  return found.filter(({ value }) => typeof value !== "object" || (!seen.has(value) && seen.add(value)));
}
