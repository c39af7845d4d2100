/** The `headgate keyring` commands, which create a keyring and rotate its sealing keys. */

import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import type { Command } from "@commander-js/extra-typings";
import { hasCode } from "@headgate/common/errors";
import { createKeyringFile, type Keyring, readKeyring, replaceKeyringFile, withNewKey } from "@headgate/sealing";
import { keyringFileOf } from "../config/paths.ts";

/** Adds `headgate keyring create`, `add` and `use` to the program. */
export function addKeyring(program: Command): void {
  const keyring = program.command("keyring").description("manage the keys that seal the log, in HEADGATE_KEYRING_FILE");
  const file = keyringFileOf(process.env);

  keyring
    .command("create")
    .description("make the keyring that all of a cluster's services share")
    .action(() => {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      try {
        createKeyringFile(file);
      } catch (error) {
        throw hasCode(error, "EEXIST")
          ? new Error(`${file} exists, and a new keyring could open nothing that it sealed`)
          : error;
      }
      console.log(`Created ${file}. Back it up: the log cannot be used without it.`);
    });

  keyring
    .command("add")
    .description("add a sealing key, which seals nothing yet")
    .action(() => {
      const added = withNewKey(readExisting(file));
      replaceKeyringFile(file, added.keyring);
      console.log(
        `Added key ${added.keyId}. Once every service has restarted with this file: headgate keyring use ${added.keyId}`,
      );
    });

  keyring
    .command("use")
    .description("seal with that key from the next restart")
    .argument("<id>")
    .action((id) => {
      const current = readExisting(file);
      if (!Object.hasOwn(current.sealingKeys, id))
        throw new Error(`${file} has keys ${Object.keys(current.sealingKeys).join(", ")}, and no ${id}`);
      replaceKeyringFile(file, { ...current, sealWith: id });
      console.log(`Key ${id} seals once the services have restarted with this file.`);
    });
}

function readExisting(file: string): Keyring {
  if (existsSync(file)) return readKeyring(file);
  throw new Error(`there is no keyring at ${file}: set HEADGATE_KEYRING_FILE or HEADGATE_DATA_DIR`);
}
