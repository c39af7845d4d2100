import { createReadStream } from "node:fs";
import { resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { type Policy, validatePolicy } from "@headgate/engine";
import { Failure, hasCode, messageOf } from "./failure.ts";
import { parsePolicyText } from "./policy-text.ts";
import { printNote } from "./print.ts";

const FILE_BYTES_MAX = 4 * 1024 * 1024;

/** Reads a JSON or YAML file, or standard input for "-". Its warnings go to standard error. */
export async function readPolicyFile(path: string): Promise<Policy> {
  const name = path === "-" ? "standard input" : path;
  const input = await readBytes(path)
    .then(parsePolicyText)
    .catch((error) => {
      throw new Error(`${name}: ${causeOf(error, path)}`);
    });
  const result = validatePolicy(input);
  if (!result.valid) throw new Failure(`${name}: invalid flow policy`, result.errors);
  for (const warning of result.warnings) printNote(`warning: ${warning}`);
  return result.policy;
}

async function readBytes(path: string): Promise<Buffer> {
  const bytes = await buffer(path === "-" ? process.stdin : createReadStream(path, { end: FILE_BYTES_MAX }));
  if (bytes.length > FILE_BYTES_MAX) throw new Error(`it is larger than ${FILE_BYTES_MAX} bytes`);
  return bytes;
}

function causeOf(error: unknown, path: string): string {
  // The whole path, since `npm run` starts in the checkout's root, wherever it was typed.
  if (hasCode(error, "ENOENT")) return `there is no file at ${resolve(path)}`;
  return hasCode(error, "EISDIR") ? "it is a folder" : messageOf(error);
}
