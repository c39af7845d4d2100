/** Makes invisible characters visible. Agents choose names and arguments, and two that differ must not look alike. */

/**
 * Control characters, and those that show as nothing or as a plain space, in which a call could hide data from its
 * approver.
 */
export const UNPRINTABLE = /(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

/**
 * The same for a name, where spaces at either end count too, and so do accents piled so high that they cover other
 * lines.
 */
export const HIDDEN_IN_NAME = new RegExp(`${UNPRINTABLE.source}|^ | $|(?<=\\p{M}{3})\\p{M}`, "gu");

/** A character's JSON escape. Inside a JSON string, replacing the character by it leaves the value the same. */
export function escapeOf(character: string): string {
  return character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
