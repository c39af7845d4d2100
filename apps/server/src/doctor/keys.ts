import { existsSync, statSync } from "node:fs";
import { messageOf } from "@headgate/common/errors";
import { HOW_TO_MAKE_A_KEY } from "@headgate/front/key-strength";
import { type Keyring, readKeyring } from "@headgate/sealing";
import type { Config } from "../serve/config.ts";
import { type Finding, fail, orOk, warn } from "./finding.ts";

/** Its group may read it, which is how Kubernetes lets a container at a secret. */
const LOOSE_MODE_BITS = 0o027;
/** 128 bits in base64. */
const KEY_CHARS_MIN = 22;
const KEY_DISTINCT_CHARS_MIN = 8;

export const RESTORE_KEYRING =
  "Set HEADGATE_KEYRING_FILE to the keyring that the services use, or restore it from its backup";

export function checkKeyring(file: string): { readonly keyring: Keyring | null; readonly findings: Finding[] } {
  if (!existsSync(file)) {
    const mend = `${RESTORE_KEYRING}. Only for a new log: headgate keyring create`;
    return { keyring: null, findings: [fail("keyring", `there is none at ${file}`, mend)] };
  }
  try {
    const keyring = readKeyring(file);
    const mode = statSync(file).mode & 0o777;
    // Windows has no such bits.
    const isLoose = process.platform !== "win32" && (mode & LOOSE_MODE_BITS) !== 0;
    const loose = fail("keyring", `${file} is open to other users (mode ${mode.toString(8)})`, `chmod 600 ${file}`);
    return { keyring, findings: orOk(isLoose ? [loose] : [], "keyring", `${file} seals with key ${keyring.sealWith}`) };
  } catch (error) {
    return { keyring: null, findings: [fail("keyring", messageOf(error).replace(/\s+/g, " "), RESTORE_KEYRING)] };
  }
}

export function checkApiKeys({ front: { firstTenant, operatorKey } }: Config): Finding[] {
  const given = { ADMIN: firstTenant.admin, RUNTIME: firstTenant.runtime, OPERATOR: operatorKey };
  const weak = Object.entries(given).flatMap(([scope, key]) => {
    if (key === undefined || (key.length >= KEY_CHARS_MIN && new Set(key).size >= KEY_DISTINCT_CHARS_MIN)) return [];
    const mend = `${HOW_TO_MAKE_A_KEY}, and restart the fronts`;
    return [
      warn(
        "api-keys",
        `HEADGATE_${scope}_KEY is short or repetitive: a key should have ${KEY_CHARS_MIN} random characters or more`,
        mend,
      ),
    ];
  });
  return orOk(weak, "api-keys", "none in the environment is short or repetitive");
}
