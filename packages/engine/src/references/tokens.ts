import { hash } from "node:crypto";

export const REFERENCE_PREFIX = "ref1_";

/** A token is 32 random bytes, which nobody can guess from a digest, so this one needs no key. */
export function referenceId(token: string): string {
  return hash("sha256", token, "base64url");
}

/** Enough to tell references apart in a receipt. */
export function aliasOf(id: string): string {
  return `ref:${id.slice(0, 12)}`;
}
