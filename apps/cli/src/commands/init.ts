/** `headgate init`: writes a first policy from packs. */

import { writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { type Command, InvalidArgumentError } from "@commander-js/extra-typings";
import { hasCode } from "@headgate/common/errors";
import { printLines, printNote } from "@headgate/common/terminal";
import { makePolicy, type Recipe } from "../packs/making.ts";
import { basePack, builtInPacks } from "../packs/pack.ts";
import { describeFileError, printWarnings } from "../policy-file.ts";

const EXAMPLE = "headgate init --domain acme.com --pack github,slack --set private_repos=acme/billing,acme/payroll";

export function addInit(program: Command): void {
  program
    .command("init")
    .description("write a first policy, in monitor mode, from packs for real tool servers")
    .option("--domain <domains>", "your company's domains, with commas between; you may repeat it", addToList)
    .option("--pack <packs>", "the packs to use, by name or as a .yaml file; you may repeat it", addToList)
    .option("--set <name=values>", "tell a pack what it cannot know; repeat it for each setting", addSetting)
    .option("--out <file>", "where to write it, or - for standard output (default: policy.yaml, or policy.json)")
    .option("--json", "write JSON, which has no comments; a file named .json implies it")
    .option("--force", "overwrite the file if it exists")
    .option("--list", "list the packs and their settings, and write nothing")
    .addHelpText("after", `\nExample:\n  ${EXAMPLE}`)
    .action(
      async ({ domain = [], pack = [], set = {}, json, force, list, out = `policy.${json ? "json" : "yaml"}` }) => {
        if (list) return printLines(packLines());
        const { yaml, written, warnings, unset } = await makePolicy({ domain, pack, set }, ".");
        const text = json || /\.json$/i.test(out) ? `${JSON.stringify(written, null, 2)}\n` : yaml;
        if (out === "-") process.stdout.write(text);
        else await save(out, text, force ? "w" : "wx");
        printWarnings(warnings);
        if (unset.length > 0)
          printNote("These settings have no value. Where one applies to you, add --set NAME=VALUES:");
        for (const [name, { about }] of unset) printNote(`  ${name}: ${about}`);
        if (out !== "-") printNote(`Wrote ${out}, in monitor mode. To save it: headgate policy put ${out}`);
      },
    );
}

function addToList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").flatMap((item) => item.trim() || [])];
}

function addSetting(text: string, earlier: Recipe["set"] = {}): Recipe["set"] {
  const [, name, values] = /^([\w-]+)=(.*)$/.exec(text) ?? [];
  if (name === undefined || values === undefined) throw new InvalidArgumentError("Write it as NAME=VALUE,VALUE.");
  return { ...earlier, [name]: addToList(values, Object.hasOwn(earlier, name) ? earlier[name] : []) };
}

async function save(path: string, text: string, flag: "w" | "wx"): Promise<void> {
  await writeFile(path, text, { flag }).catch((error) => {
    if (hasCode(error, "EEXIST")) throw new Error(`${path} exists: name another file with --out, or add --force`);
    if (hasCode(error, "ENOENT")) throw new Error(`there is no folder at ${resolve(dirname(path))}`);
    throw new Error(`${path}: ${describeFileError(error, path)}`);
  });
}

function packLines(): string[] {
  return [...builtInPacks(), basePack()].flatMap(({ name, summary, settings }) => [
    `${name}: ${summary}`,
    ...Object.entries(settings).map(([setting, { about, default: fallback }]) => {
      return `  --set ${setting}: ${about}${fallback.length > 0 ? ` (default: ${fallback.join(",")})` : ""}`;
    }),
  ]);
}
