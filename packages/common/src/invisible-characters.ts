/** Agents choose names and arguments. Two that differ must not look alike. */

/** Also what shows as nothing or as a plain space, in which a call could hide data from its approver. */
export const UNPRINTABLE = /(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

/** In a name, also spaces at either end, and accents piled so high that they cover other lines. */
export const HIDDEN_IN_NAME = new RegExp(`${UNPRINTABLE.source}|^ | $|(?<=\\p{M}{3})\\p{M}`, "gu");

/** As JSON spells it, so that inside a JSON string the value stays the same. */
export function escapeOf(character: string): string {
  return character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
