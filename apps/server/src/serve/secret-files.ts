import { readFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { messageOf } from "@headgate/common/errors";

type Variables = Record<string, string | undefined>;

/** Each may instead be in the file that `NAME_FILE` names, as Docker and Kubernetes mount secrets. */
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

export function withSecretsFromFiles(variables: Variables): Variables {
  const read = SECRETS.flatMap((name) => {
    const path = variables[`${name}_FILE`];
    if (path === undefined) return [];
    if (variables[name] !== undefined) throw new Error(`${name}: set it or ${name}_FILE, and not both`);
    return [[name, readSettingFile(`${name}_FILE`, path)]];
  });
  return { ...variables, ...Object.fromEntries(read) };
}

/** An error leaves out the path, since a secret is easily put in the variable that should name its file. */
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
