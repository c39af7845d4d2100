import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { Failure } from "@headgate/common/errors";
import type { LogReader } from "@headgate/log";
import type { Registry } from "@headgate/schemas";
import { createKeyringFile, type Keyring, readKeyring } from "@headgate/sealing";
import { RESTORE_KEYRING } from "../doctor/keys.ts";
import { tryKeyring } from "../doctor/sealed-records.ts";
import type { FolderUse } from "./data-folder.ts";

/** Makes a keyring for a new log, and refuses one in which a key has changed since the last start. */
export function openKeyring(file: string, known: FolderUse["keys"], isLogNew: boolean): Keyring {
  if (!existsSync(file)) {
    const why = "no stored API key would match a new one, and nothing sealed would open";
    if (!isLogNew) throw new Failure(`the keyring ${file} is missing, and ${why}`, [`${RESTORE_KEYRING}.`]);
    createKeyringFile(file);
  }
  const keyring = readKeyring(file);
  const changed = changedKeys(keyring, known);
  if (changed.length > 0) throw keyringFailure(file, `${changed.join(" and ")} changed since the last start`);
  return keyring;
}

/** A key that this folder has not seen yet is tried on a sample of the log. */
export async function refuseUnfitKeys(
  file: string,
  keyring: Keyring,
  known: FolderUse["keys"],
  { log, registry }: { readonly log: LogReader; readonly registry: Registry | undefined },
): Promise<void> {
  if (Object.keys(fingerprintsOf(keyring)).every((name) => name in known)) return;
  const { strangers, differing } = await tryKeyring(log, keyring, { registry, isFull: false });
  const [stranger] = strangers;
  if (stranger !== undefined) throw keyringFailure(file, `tenant ${stranger} was stored under another keyring`);
  const [id] = differing;
  if (id !== undefined) throw keyringFailure(file, `sealing key ${id} opens nothing that was sealed under that id`);
}

export function fingerprintsOf({ digestKey, sealingKeys }: Keyring): FolderUse["keys"] {
  const named = Object.entries(sealingKeys).map(([id, secret]) => [`sealing key ${id}`, secret] as const);
  const fingerprint = (secret: string): string => hash("sha256", `headgate key check ${secret}`).slice(0, 16);
  return Object.fromEntries(
    [["digestKey", digestKey] as const, ...named].map(([name, secret]) => [name, fingerprint(secret)]),
  );
}

export function changedKeys(keyring: Keyring, known: FolderUse["keys"]): string[] {
  return Object.entries(fingerprintsOf(keyring)).flatMap(([name, now]) => ((known[name] ?? now) === now ? [] : [name]));
}

export function keyringFailure(file: string, problem: string): Failure {
  return new Failure(`${file} is damaged, or is not this log's keyring: ${problem}`, [
    `${RESTORE_KEYRING}.`,
    "If a sealing key has no backup, run `headgate keyring add` and `headgate keyring use`, and take the old key out of the file. What it sealed is then lost.",
  ]);
}
