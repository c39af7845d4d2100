/** Opens a server's keyring, and refuses one that is not the log's own. */

import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { Failure } from "@headgate/common/errors";
import type { LogReader } from "@headgate/log";
import type { Registry } from "@headgate/schemas";
import { createKeyringFile, type Keyring, readKeyring } from "@headgate/sealing";
import type { FolderUse } from "./data-folder.ts";
import { tryKeyring } from "./sealed-records.ts";

export const RESTORE_KEYRING_ADVICE =
  "Set HEADGATE_KEYRING_FILE to the keyring that the services use, or restore it from its backup";

/**
 * Reads the keyring, and creates one if the log is new. It refuses a keyring in which a key has changed since the last
 * start.
 */
export function openKeyring(file: string, known: FolderUse["keys"], isLogNew: boolean): Keyring {
  if (!existsSync(file)) {
    const why = "no stored API key would match a new one, and nothing sealed would open";
    if (!isLogNew) throw new Failure(`the keyring ${file} is missing, and ${why}`, [`${RESTORE_KEYRING_ADVICE}.`]);
    createKeyringFile(file);
  }
  const keyring = readKeyring(file);
  const failure = changedKeysFailure(file, keyring, known);
  if (failure) throw failure;
  return keyring;
}

/**
 * If the keyring has a key that this folder has not seen, tries it on a sample of the log, and throws if it does not
 * fit.
 */
export async function refuseWrongKeys(
  file: string,
  keyring: Keyring,
  known: FolderUse["keys"],
  { log, registry }: { readonly log: LogReader; readonly registry: Registry | undefined },
): Promise<void> {
  if (Object.keys(keyChecksumsOf(keyring)).every((name) => name in known)) return;
  const { foreignTenants, wrongKeys } = await tryKeyring(log, keyring, { registry, isFull: false });
  const [foreignTenant] = foreignTenants;
  if (foreignTenant !== undefined)
    throw keyringFailure(file, `tenant ${foreignTenant} was stored under another keyring`);
  const [id] = wrongKeys;
  if (id !== undefined) throw keyringFailure(file, `sealing key ${id} opens nothing that was sealed under that id`);
}

/** Gives a checksum of each key, by name, for `folder.json`. */
export function keyChecksumsOf({ digestKey, sealingKeys }: Keyring): FolderUse["keys"] {
  const named = Object.entries(sealingKeys).map(([id, secret]) => [`sealing key ${id}`, secret] as const);
  const checksum = (secret: string): string => hash("sha256", `headgate key check ${secret}`).slice(0, 16);
  return Object.fromEntries(
    [["digestKey", digestKey] as const, ...named].map(([name, secret]) => [name, checksum(secret)]),
  );
}

function keyringFailure(file: string, problem: string): Failure {
  return new Failure(`${file} is damaged, or is not this log's keyring: ${problem}`, [
    `${RESTORE_KEYRING_ADVICE}.`,
    "If a sealing key has no backup, run `headgate keyring add` and `headgate keyring use`, and take the old key out of the file. What it sealed is then lost.",
  ]);
}

/** Makes the failure for a keyring whose keys differ from those of the last start, or gives null if none differs. */
export function changedKeysFailure(file: string, keyring: Keyring, known: FolderUse["keys"]): Failure | null {
  const changed = Object.entries(keyChecksumsOf(keyring)).filter(([name, now]) => (known[name] ?? now) !== now);
  const names = changed.map(([name]) => name).join(" and ");
  return changed.length > 0 ? keyringFailure(file, `${names} changed since the last start`) : null;
}
