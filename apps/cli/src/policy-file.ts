/** Reads policies, and the other small files that commands take, with errors that name the file. */

import { createReadStream } from "node:fs";
import { resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { Failure, hasCode, messageOf } from "@headgate/common/errors";
import { printNote } from "@headgate/common/terminal";
import { type Policy, validatePolicy } from "@headgate/policy";
import { FILE_BYTES_MAX, parseYaml, spanOf } from "@headgate/policy/file";

/** Reads a JSON or YAML file, or standard input for "-". Its warnings go to standard error. */
export async function readPolicyFile(path: string): Promise<Policy> {
  const { document, lineCounter, input } = await readSmallFile(path, (bytes) => {
    const parsed = parseYaml(bytes);
    return { ...parsed, input: parsed.document.toJS() };
  });
  const result = validatePolicy(input);
  if (!result.valid) {
    const errors = result.problems.map(
      (each) => `line ${lineCounter.linePos(spanOf(each, document)[0]).line}: ${each.message}`,
    );
    throw new Failure(`${displayName(path)}: invalid flow policy`, errors);
  }
  printWarnings(result.warnings);
  return result.policy;
}

export function printWarnings(warnings: readonly string[]): void {
  for (const warning of warnings) printNote(`warning: ${warning}`);
}

/** Reads and parses a file, or standard input for "-". Any error is thrown again with the file's name. */
export async function readSmallFile<Parsed>(path: string, parse: (bytes: Uint8Array) => Parsed): Promise<Parsed> {
  try {
    const bytes = await buffer(path === "-" ? process.stdin : createReadStream(path, { end: FILE_BYTES_MAX }));
    if (bytes.length > FILE_BYTES_MAX) throw new Error(`it is larger than ${FILE_BYTES_MAX} bytes`);
    return parse(bytes);
  } catch (error) {
    throw new Error(`${displayName(path)}: ${describeFileError(error, path)}`);
  }
}

/** What to call a file argument in a message. */
export function displayName(path: string): string {
  return path === "-" ? "standard input" : path;
}

/** Says in plain words why a file could not be read. */
export function describeFileError(error: unknown, path: string): string {
  // The whole path, since `npm run` starts in the checkout's root, wherever it was typed.
  if (hasCode(error, "ENOENT")) return `there is no file at ${resolve(path)}`;
  return hasCode(error, "EISDIR") ? "it is a folder" : messageOf(error);
}
