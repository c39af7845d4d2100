/** Reads the file that describes a sink. */

import { parseYaml } from "@headgate/policy/file";
import { visit } from "yaml";
import { z } from "zod";
import { readSmallFile } from "./policy-file.ts";

const SinkFile = z.looseObject({ settings: z.record(z.string(), z.unknown()) });
const FromEnvironment = z.strictObject({ env: z.string() });

/**
 * Reads a sink's file, which the server then validates. A setting written as `{ env: NAME }` comes from that variable,
 * so that no secret need be in the file.
 */
export function readSinkFile(path: string): Promise<object> {
  return readSmallFile(path, (bytes) => {
    const { document } = parseYaml(bytes);
    visit(document, {
      Scalar(_key, scalar) {
        // A token or an agent's name may be all digits. Only these two fields hold anything but text.
        const isText = !["enabled", "since"].some((field) => document.get(field, true) === scalar);
        if (isText && ["number", "boolean"].includes(typeof scalar.value)) scalar.value = scalar.source;
      },
    });
    const file = SinkFile.safeParse(document.toJS()).data;
    if (!file) throw new Error("it needs `settings:`, with the sink's `type` and the rest under that");
    const settings = Object.entries(file.settings).map(([field, value]) => [field, resolved(field, value)]);
    return { ...file, settings: Object.fromEntries(settings) };
  });
}

function resolved(field: string, value: unknown): unknown {
  const variable = FromEnvironment.safeParse(value).data?.env;
  if (variable === undefined) return value;
  const text = process.env[variable]?.trim();
  if (!text) throw new Error(`settings.${field}: the variable that it names is not set`);
  return text;
}
