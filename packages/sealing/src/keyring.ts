/** The keyring file, which has the secrets that all of a deployment's services share. */

import { randomBytes, randomUUID } from "node:crypto";
import { linkSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { z } from "zod";

const secret = z.base64url().length(43);

const KeyringFile = z
  .object({
    format: z.literal(1),
    /**
     * The key for digests. It is never rotated, because stored digests of API keys and arguments must keep matching.
     */
    digestKey: secret,
    /** The id of the key that seals new values. The other keys only open old ones. */
    sealWith: z.string(),
    sealingKeys: z.record(z.string(), secret),
  })
  .refine((ring) => Object.hasOwn(ring.sealingKeys, ring.sealWith), "sealWith names no key in sealingKeys");

/** The contents of a keyring file. */
export type Keyring = z.infer<typeof KeyringFile>;

/** Makes a keyring with a random digest key and one random sealing key. */
export function newKeyring(): Keyring {
  return { format: 1, digestKey: newSecret(), sealWith: "1", sealingKeys: { 1: newSecret() } };
}

/**
 * Adds a sealing key to a keyring. The key can open values at once, but seals only after `sealWith` names it, so every
 * reader can be given it first.
 */
export function withNewKey(keyring: Keyring): { readonly keyring: Keyring; readonly keyId: string } {
  const keyId = String(Math.max(0, ...Object.keys(keyring.sealingKeys).map((id) => Number(id) || 0)) + 1);
  return { keyring: { ...keyring, sealingKeys: { ...keyring.sealingKeys, [keyId]: newSecret() } }, keyId };
}

/** Reads and checks a keyring file. Its errors never quote the file's text. */
export function readKeyring(file: string): Keyring {
  const text = legacyHookDecode(readFileSync(file));
  try {
    return KeyringFile.parse(JSON.parse(text));
  } catch (error) {
    // JSON.parse quotes the text around its error, and this text is secret.
    throw new Error(`${file} is not a keyring: ${error instanceof z.ZodError ? z.prettifyError(error) : "not JSON"}`);
  }
}

/**
 * Writes a new keyring. It fails with EEXIST if the file exists, because overwriting a keyring loses everything that it
 * sealed.
 */
export function createKeyringFile(file: string): void {
  writeAtomically(file, newKeyring(), linkSync);
}

/** Replaces a keyring file in one step, so that no reader sees half of it. */
export function replaceKeyringFile(file: string, keyring: Keyring): void {
  writeAtomically(file, KeyringFile.parse(keyring), renameSync);
}

function writeAtomically(file: string, keyring: Keyring, putInPlace: (draft: string, file: string) => void): void {
  const draft = `${file}.${randomUUID()}.tmp`;
  writeFileSync(draft, `${JSON.stringify(keyring, null, 2)}\n`, { mode: 0o600, flush: true });
  try {
    putInPlace(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

function newSecret(): string {
  return randomBytes(32).toString("base64url");
}
