/** Reads settings from files, which is how Docker and Kubernetes provide secrets. */

import { readFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { messageOf } from "@headgate/common/errors";

type Variables = Record<string, string | undefined>;

/** The variables whose value may instead be in the file that `NAME_FILE` names. */
export const SECRETS = [
  "HEADGATE_ADMIN_KEY",
  "HEADGATE_RUNTIME_KEY",
  "HEADGATE_OPERATOR_KEY",
  "HEADGATE_KAFKA_PASSWORD",
  "HEADGATE_REDIS_URL",
  "HEADGATE_REDIS_PASSWORD",
  "HEADGATE_SCHEMA_REGISTRY_URL",
  "HEADGATE_SCHEMA_REGISTRY_PASSWORD",
];

/** Gives the variables, with each secret that is in a file filled in. */
export function withSecretsFromFiles(variables: Variables): Variables {
  const read = SECRETS.flatMap((name) => {
    const path = variables[`${name}_FILE`];
    if (path === undefined) return [];
    if (variables[name] !== undefined) throw new Error(`${name}: set it or ${name}_FILE, and not both`);
    return [[name, readSettingFile(`${name}_FILE`, path)]];
  });
  return { ...variables, ...Object.fromEntries(read) };
}

/**
 * Reads the file that a variable names. Errors leave out the path, since it is easy to put the secret itself in that
 * variable by mistake.
 */
export function readSettingFile(variable: string, path: string): string {
  let text: string;
  try {
    text = legacyHookDecode(readFileSync(path)).trim();
  } catch (error) {
    throw new Error(`${variable}: cannot read the file that it names (${messageOf(error).split(",")[0]})`);
  }
  if (text === "") throw new Error(`${variable}: the file that it names is empty`);
  return text;
}
