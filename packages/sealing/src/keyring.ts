import { randomBytes, randomUUID } from "node:crypto";
import { linkSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { z } from "zod";

const secret = z.base64url().length(43);

const KeyringFile = z
  .object({
    format: z.literal(1),
    /** Never rotated: stored digests of API keys and arguments must keep matching. */
    digestKey: secret,
    sealWith: z.string(),
    sealingKeys: z.record(z.string(), secret),
  })
  .refine((ring) => Object.hasOwn(ring.sealingKeys, ring.sealWith), "sealWith names no key in sealingKeys");

export type Keyring = z.infer<typeof KeyringFile>;

export function newKeyring(): Keyring {
  return { format: 1, digestKey: newSecret(), sealWith: "1", sealingKeys: { 1: newSecret() } };
}

/** The new key can open at once. It seals only after `sealWith` names it, so every reader can be given it first. */
export function withNewKey(keyring: Keyring): { readonly keyring: Keyring; readonly keyId: string } {
  const keyId = String(Math.max(0, ...Object.keys(keyring.sealingKeys).map((id) => Number(id) || 0)) + 1);
  return { keyring: { ...keyring, sealingKeys: { ...keyring.sealingKeys, [keyId]: newSecret() } }, keyId };
}

export function readKeyring(file: string): Keyring {
  const text = legacyHookDecode(readFileSync(file));
  try {
    return KeyringFile.parse(JSON.parse(text));
  } catch (error) {
    // JSON.parse quotes the text round its error, and this text is secret.
    throw new Error(`${file} is not a keyring: ${error instanceof z.ZodError ? z.prettifyError(error) : "not JSON"}`);
  }
}

/** Fails with EEXIST if the file is there: to overwrite a keyring is to lose all that it sealed. */
export function createKeyringFile(file: string): void {
  writeWhole(file, newKeyring(), linkSync);
}

export function replaceKeyringFile(file: string, keyring: Keyring): void {
  writeWhole(file, KeyringFile.parse(keyring), renameSync);
}

function writeWhole(file: string, keyring: Keyring, putInPlace: (draft: string, file: string) => void): void {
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
