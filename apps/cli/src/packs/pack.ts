import { basename, extname, resolve } from "node:path";
import { parseYaml } from "@headgate/display/policy";
import { type Document, isCollection, isMap, isScalar, visit, type YAMLMap } from "yaml";
import { z } from "zod";
import { readSmallFile } from "../policy-file.ts";
import { fields } from "../stories/steps.ts";
import { plainWording } from "../traces/wording.ts";
import { BASE_TEXT, PACK_TEXTS } from "./built-in.ts";
import { settingShape } from "./settings.ts";

const headerShape = z.object({
  pack: fields({
    summary: z.string(),
    settings: z.record(z.string(), settingShape).default({}),
    /** In the base pack: the exceptions that packs add to one rule are added to these others as well. */
    shared_exceptions: z.record(z.string(), z.array(z.string())).default({}),
    constants: z.record(z.string(), z.string()).default({}),
  }),
});

/** `body` is the file without its header, as nodes, so that its comments reach the policy. */
export type Pack = z.output<typeof headerShape>["pack"] & {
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

/** By a built-in pack's name, or by the path of a file from `folder`. */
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
  const { data, error } = headerShape.safeParse(document.toJS(), { error: plainWording });
  if (error) throw new Error(error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("\n"));
  writeOutAliases(document);
  body.delete("pack");
  return { ...data.pack, name, document, body };
}

/** Two packs may use one anchor's name, and the entry that holds an anchor may be left out. */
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
