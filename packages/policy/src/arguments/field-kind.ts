import { foldName } from "./names.ts";

/**
 * What a key says of the values under it. Recipients must parse. Text is only searched. Any other value must parse
 * if it looks like a list of addresses, and is searched if not.
 */
export type FieldKind = "recipients" | "text" | "other";

const RECIPIENTS =
  /^(?:to|cc|bcc)(?:_|$)|(?:^|_)(?:to|cc|bcc|e?mails?|recipients?|attendees?|invitees?|share_with)(?:_address(?:es)?|_list)?$/;
/** The same names with their words run together, or split in odd places. */
const FOLDED_RECIPIENTS = /^(?:to|b?cc|e?mails?|recipients?|attendees?|invitees?|sharewith)(?:address(?:es)?|list)?$/;
const TEXT = /(?:^|_)(?:body|text|html|markdown|subject|title|summary|description|message|content|comment|notes?)$/;

/** A key is looked at once for each value in its list, so a huge one must cost nothing. */
export const KEY_CHARS_MAX = 64;

export function kindOfField(key: string): FieldKind {
  if (key.length > KEY_CHARS_MAX) return "other";
  const words = key.replace(/(?<=[a-z])(?=[A-Z])|[- ]/g, "_").toLowerCase();
  if (TEXT.test(words)) return "text";
  return RECIPIENTS.test(words) || FOLDED_RECIPIENTS.test(foldName(key)) ? "recipients" : "other";
}
