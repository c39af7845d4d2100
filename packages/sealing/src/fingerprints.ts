import { hash } from "node:crypto";

/** 48 bits, which a number holds exactly. */
const PRINT_HEX_DIGITS = 12;

/**
 * A text has thousands of terms, and an HMAC costs several times what one hash does. A key in front is as good here:
 * it has a fixed length, and a digest that is cut short cannot be extended.
 */
export function fingerprintWith(key: string): (term: string) => number {
  return (term) => Number.parseInt(hash("sha256", key + term, "hex").slice(0, PRINT_HEX_DIGITS), 16);
}
