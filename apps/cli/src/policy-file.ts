import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { type Policy, validatePolicy } from "@headgate/engine";
import { parseDocument } from "yaml";
import { messageOf } from "./failure.ts";

const FILE_BYTES_MAX = 4 * 1024 * 1024;

/** Reads a JSON or YAML file, or standard input for "-". Its warnings go to standard error. */
export async function readPolicyFile(path: string): Promise<Policy> {
  const name = path === "-" ? "standard input" : path;
  try {
    const result = validatePolicy(parsePolicyFile(await (path === "-" ? buffer(process.stdin) : readFile(path))));
    if (!result.valid) throw new Error(["invalid flow policy", ...result.errors].join("\n  "));
    for (const warning of result.warnings) console.error(`warning: ${warning}`);
    return result.policy;
  } catch (error) {
    throw new Error(`${name}: ${messageOf(error)}`);
  }
}

/** YAML takes in JSON, and unlike JSON.parse it refuses a repeated key, which would drop rules without a word. */
export function parsePolicyFile(bytes: Uint8Array): unknown {
  if (bytes.length > FILE_BYTES_MAX) throw new Error(`it is larger than ${FILE_BYTES_MAX} bytes`);
  const text = legacyHookDecode(bytes).replace(/\r\n?/g, "\n");
  const badLine = text.split("\n").findIndex((line) => line.includes("\uFFFD") || line.includes("\0"));
  if (badLine !== -1) throw new Error(`line ${badLine + 1} is not UTF-8 text. Save the file as UTF-8.`);
  const document = parseDocument(text, { merge: true, stringKeys: true });
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) throw new Error(problem.message.trimEnd());
  if (document.contents === null) throw new Error("it is empty");
  return document.toJS();
}
