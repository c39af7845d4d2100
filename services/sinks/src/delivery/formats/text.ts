/** Escapes and truncates untrusted text, so that it fits on one line of a given size. */

const CUT = "…";
const CUT_BYTES = Buffer.byteLength(CUT);

// Control characters end lines and drive terminals. Format characters hide or reorder what a person reads.
const UNSEEN = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;
const PRINTABLE_ASCII = /^[ -~]*$/;

/** Replaces each invisible character with its code, such as `\u{1b}`. */
export function escapeInvisible(text: string): string {
  if (PRINTABLE_ASCII.test(text)) return text;
  return text.replace(UNSEEN, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

/**
 * Encodes text within a byte limit. If it does not fit, returns as many whole encoded characters as do, and an
 * ellipsis.
 */
export function truncate(text: string, bytesMax: number, encode: (text: string) => string = String): string {
  if (text.length <= bytesMax) {
    const whole = encode(text);
    if (Buffer.byteLength(whole) <= bytesMax) return whole;
  }
  let kept = "";
  let room = bytesMax - CUT_BYTES;
  for (const character of text) {
    const encoded = encode(character);
    room -= Buffer.byteLength(encoded);
    if (room < 0) break;
    kept += encoded;
  }
  return kept + CUT;
}
