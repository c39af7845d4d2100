import { embeddedJson, isJsonList, type Json } from "./json.ts";

/** `key` is the nearest one above the value. `isInsideText`: the path led through JSON held in a string. */
export type Found = { readonly key: string; readonly value: Json; readonly isInsideText: boolean };

/** The values at a condition's path. Only arguments are read through text: in an output, text is an outsider's. */
export function valuesAt(root: Json, steps: readonly string[], readsThroughText: boolean): Found[] {
  let found: Found[] = [{ key: "", value: root, isInsideText: false }];
  for (const step of steps) {
    const pending = found;
    found = [];
    for (let each = pending.pop(); each; each = pending.pop()) {
      const { key, value, isInsideText } = each;
      if (step === "**") found.push(each);
      const inner = readsThroughText && typeof value === "string" ? embeddedJson(value) : undefined;
      if (inner !== undefined) pending.push({ key, value: inner, isInsideText: true });
      if (typeof value !== "object" || value === null) continue;
      const isList = isJsonList(value);
      const takesItem = step === "*" || /^\d+$/.test(step);
      for (const [name, member] of Object.entries(value)) {
        const child = { key: isList ? key : name, value: member, isInsideText };
        if (step === "**" || (isList && !takesItem)) pending.push(child);
        else if (step === "*" || step === name) found.push(child);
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
