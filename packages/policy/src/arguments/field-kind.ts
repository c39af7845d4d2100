/** Tells from an argument's key whether its values are recipients, free text or something else. */

import { foldName } from "./names.ts";

/**
 * How the values under a key are read. Recipients must parse as addresses, or they are unreadable. Text is only
 * searched. Any other value must parse if it looks like a list of addresses, and is searched if it does not.
 */
export type FieldKind = "recipients" | "text" | "other";

const RECIPIENTS =
  /^(?:to|cc|bcc)(?:_|$)|(?:^|_)(?:to|cc|bcc|e?mails?|recipients?|attendees?|invitees?|share_with)(?:_address(?:es)?|_list)?$/;
/** The same names with their words run together, or split in odd places. */
const FOLDED_RECIPIENTS = /^(?:to|b?cc|e?mails?|recipients?|attendees?|invitees?|sharewith)(?:address(?:es)?|list)?$/;
const TEXT = /(?:^|_)(?:body|text|html|markdown|subject|title|summary|description|message|content|comment|notes?)$/;

/** Longer keys are not examined. A key is classified once for each value under it, so a huge one would be slow. */
export const KEY_CHARS_MAX = 64;

export function kindOfField(key: string): FieldKind {
  if (key.length > KEY_CHARS_MAX) return "other";
  const words = key.replace(/(?<=[a-z])(?=[A-Z])|[- ]/g, "_").toLowerCase();
  if (TEXT.test(words)) return "text";
  return RECIPIENTS.test(words) || FOLDED_RECIPIENTS.test(foldName(key)) ? "recipients" : "other";
}
