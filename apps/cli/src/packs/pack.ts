/** Loads a pack: a part of a policy for one tool server, with a header that names its settings. */

import { basename, extname, resolve } from "node:path";
import { parseYaml } from "@headgate/policy/file";
import { type Document, isCollection, isMap, isScalar, visit, type YAMLMap } from "yaml";
import { z } from "zod";
import { readSmallFile } from "../policy-file.ts";
import { plainErrorMessage } from "../schema-errors.ts";
import { fields } from "../stories/steps.ts";
import { BASE_TEXT, PACK_TEXTS } from "./built-in.ts";
import { settingSchema } from "./settings.ts";

const headerSchema = z.object({
  pack: fields({
    summary: z.string(),
    /** The names that users give its server. By default, the pack's own name. */
    servers: z.array(z.string()).optional(),
    settings: z.record(z.string(), settingSchema).default({}),
    /** In the base pack: the exceptions that packs add to one rule are added to these others as well. */
    shared_exceptions: z.record(z.string(), z.array(z.string())).default({}),
    constants: z.record(z.string(), z.string()).default({}),
  }),
});

/** A loaded pack. `body` is the file without its header, as YAML nodes, so that its comments reach the policy. */
export type Pack = z.output<typeof headerSchema>["pack"] & {
  readonly name: string;
  readonly document: Document;
  readonly body: YAMLMap;
};

export function basePack(): Pack {
  return parsePack("base", Buffer.from(BASE_TEXT));
}

export function builtInPacks(): Pack[] {
  return [...PACK_TEXTS].map(([name, text]) => parsePack(name, Buffer.from(text)));
}

/** Loads a built-in pack by its name, or a file by its path from `folder`. */
export async function loadPack(name: string, folder: string): Promise<Pack> {
  const text = PACK_TEXTS.get(name);
  if (text !== undefined) return parsePack(name, Buffer.from(text));
  if (!/\.ya?ml$/i.test(name)) {
    throw new Error(`there is no pack '${name}'. Name a .yaml file, or one of ${[...PACK_TEXTS.keys()].join(", ")}`);
  }
  return readSmallFile(resolve(folder, name), (bytes) => parsePack(basename(name, extname(name)), bytes));
}

function parsePack(name: string, bytes: Uint8Array): Pack {
  const { document } = parseYaml(bytes);
  const body = document.contents;
  if (!isMap(body) || !body.has("pack")) throw new Error("it is not a pack, as it has no 'pack' header");
  const { data, error } = headerSchema.safeParse(document.toJS(), { error: plainErrorMessage });
  if (error) throw new Error(error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("\n"));
  writeOutAliases(document);
  body.delete("pack");
  addServers(document, body.get("apps"), data.pack.servers ?? [name]);
  return { ...data.pack, name, document, body };
}

/**
 * Adds the server's names to the pack's apps, so that `github__get_me` is known to be the pack's `get_me` and is not a
 * guess.
 */
function addServers(document: Document, apps: unknown, servers: readonly string[]): void {
  if (!isMap(apps) || servers.length === 0) return;
  for (const { value: app } of apps.items) {
    if (!isMap(app) || app.has("servers")) continue;
    app.set("servers", document.createNode(servers.length === 1 ? servers[0] : servers, { flow: true }));
  }
}

/** Expands YAML aliases. Two packs may use one anchor's name, and the entry that holds an anchor may be left out. */
function writeOutAliases(document: Document): void {
  visit(document, {
    Alias(_key, alias) {
      const copy = alias.resolve(document)?.clone();
      if (!isScalar(copy) && !isCollection(copy)) return undefined;
      delete copy.anchor;
      return copy;
    },
  });
  visit(document, {
    Value(_key, node) {
      delete node.anchor;
    },
  });
}
