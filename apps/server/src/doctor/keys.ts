/** Doctor's checks of the keyring, of whether it opens the log, and of the API keys in the environment. */

import { existsSync, statSync } from "node:fs";
import { messageOf } from "@headgate/common/errors";
import { HOW_TO_MAKE_A_KEY } from "@headgate/front/key-strength";
import type { LogReader } from "@headgate/log";
import { type Keyring, readKeyring } from "@headgate/sealing";
import type { Config } from "../config/config.ts";
import { RESTORE_KEYRING_ADVICE } from "../storage/keyring.ts";
import { type ScanOptions, tryKeyring } from "../storage/sealed-records.ts";
import { abbreviateList, type Finding, fail, orOk, warn } from "./finding.ts";

/**
 * The permissions that a keyring must not have. Its group may read it, because that is how Kubernetes gives a container
 * access to a secret.
 */
const LOOSE_MODE_BITS = 0o027;
/** The shortest good API key, which has 128 bits in base64. */
const KEY_CHARS_MIN = 22;
const KEY_DISTINCT_CHARS_MIN = 8;

export function checkKeyring(file: string): { readonly keyring: Keyring | null; readonly findings: Finding[] } {
  if (!existsSync(file)) {
    const fix = `${RESTORE_KEYRING_ADVICE}. Only for a new log: headgate keyring create`;
    return { keyring: null, findings: [fail("keyring", `there is none at ${file}`, fix)] };
  }
  try {
    const keyring = readKeyring(file);
    const mode = statSync(file).mode & 0o777;
    // Windows has no such bits.
    const isLoose = process.platform !== "win32" && (mode & LOOSE_MODE_BITS) !== 0;
    const loose = fail("keyring", `${file} is open to other users (mode ${mode.toString(8)})`, `chmod 600 ${file}`);
    return { keyring, findings: orOk(isLoose ? [loose] : [], "keyring", `${file} seals with key ${keyring.sealWith}`) };
  } catch (error) {
    return {
      keyring: null,
      findings: [fail("keyring", messageOf(error).replace(/\s+/g, " "), RESTORE_KEYRING_ADVICE)],
    };
  }
}

/** Checks that the keyring is the log's own, and that it opens the sealed values that the log still has. */
export async function checkSealedRecords(log: LogReader, keyring: Keyring, scan: ScanOptions): Promise<Finding[]> {
  const { foreignTenants, failedKeys, wrongKeys, read, unreadable } = await tryKeyring(log, keyring, scan);
  if (foreignTenants.size > 0) {
    return [
      fail(
        "sealing-keys",
        `another keyring stored the tenants ${abbreviateList([...foreignTenants])}`,
        RESTORE_KEYRING_ADVICE,
      ),
    ];
  }

  const lacks = (id: string) => `key ${id} ${id in keyring.sealingKeys ? "differs from the log's" : "is missing"}`;
  const restore = (id: string) => `Copy key ${id} into sealingKeys, from a backup of the keyring`;
  const findings = [
    ...Array.from(failedKeys.control, (id) => {
      const found = `${lacks(id)}, and an upstream, a sink or a sign-in provider needs it`;
      return fail("sealing-keys", found, `${restore(id)}, or remove those and add them anew`);
    }),
    ...Array.from(failedKeys["tool-events"], (id) => {
      const found = `${lacks(id)}, so replays and approvers cannot see the arguments that it sealed`;
      if (wrongKeys.has(id)) return fail("sealing-keys", found, `${restore(id)}, or else take it out of the file`);
      return warn("sealing-keys", found, `${restore(id)}, unless you destroyed it on purpose`);
    }),
  ];
  if (unreadable > 0) {
    const fix = "Set HEADGATE_SCHEMA_REGISTRY_URL as the services have it, and use their version of Headgate";
    findings.push(warn("sealing-keys", `${unreadable} of ${read} records could not be decoded`, fix));
  }
  return orOk(findings, "sealing-keys", `the keyring fits the ${read} records that were read`);
}

export function checkApiKeys({ front: { firstTenant, operatorKey } }: Config): Finding[] {
  const given = { ADMIN: firstTenant.admin, RUNTIME: firstTenant.runtime, OPERATOR: operatorKey };
  const weak = Object.entries(given).flatMap(([scope, key]) => {
    if (key === undefined || (key.length >= KEY_CHARS_MIN && new Set(key).size >= KEY_DISTINCT_CHARS_MIN)) return [];
    const found = `HEADGATE_${scope}_KEY is short or repetitive: a key should have ${KEY_CHARS_MIN} random characters or more`;
    return [warn("api-keys", found, `${HOW_TO_MAKE_A_KEY}, and restart the fronts`)];
  });
  return orOk(weak, "api-keys", "none in the environment is short or repetitive");
}
