/** Makes one policy from packs, the company's domains and settings. */

import { Failure, messageOf } from "@headgate/common/errors";
import { type Policy, validatePolicy } from "@headgate/policy";
import { parsePolicyText, quoteAmbiguousText } from "@headgate/policy/file";
import { z } from "zod";
import { fields } from "../stories/steps.ts";
import { type Fillings, fill } from "./filling.ts";
import { join } from "./joining.ts";
import { basePack, loadPack, type Pack } from "./pack.ts";
import { type Filling, fillingsOf, type Setting } from "./settings.ts";

const list = z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(z.string()));

export const recipeShape = fields({ domain: list, pack: list, set: z.record(z.string(), list).default({}) });

export type Recipe = z.output<typeof recipeShape>;

export type Made = {
  readonly yaml: string;
  /** As written, with no defaults filled in. */
  readonly written: unknown;
  readonly policy: Policy;
  readonly warnings: readonly string[];
  /** The packs' settings that have no value. */
  readonly unset: readonly (readonly [name: string, setting: Setting])[];
};

/** A pack that is named by its path is found from `folder`. */
export async function makePolicy(recipe: Recipe, folder: string): Promise<Made> {
  if (recipe.domain.length === 0) throw new Error("name your company's domain, as in --domain acme.com");
  if (recipe.pack.length === 0) throw new Error("name a pack, as in --pack github. `headgate init --list` lists them");
  const base = basePack();
  const packs = await Promise.all([...new Set(recipe.pack)].map((name) => loadPack(name, folder)));
  const settings = new Map([base, ...packs].flatMap((pack) => Object.entries(pack.settings)));
  const stray = Object.keys(recipe.set).find((name) => !settings.has(name));
  if (stray !== undefined) {
    throw new Error(`these packs have no setting '${stray}'. They have ${[...settings.keys()].join(", ")}`);
  }

  for (const pack of [base, ...packs]) {
    const fillings = fillingsFor([base, pack], recipe);
    naming(`pack ${pack.name}`, () => fill(pack, fillings));
  }
  const document = join(base, packs);
  document.commentBefore = ` Made by \`headgate init\` from the packs ${packs.map(({ name }) => name).join(", ")}. Edit it freely.`;
  quoteAmbiguousText(document);
  const yaml = document.toString({ lineWidth: 120 });
  // From the text, so that what is checked is what the user gets.
  const written = parsePolicyText(Buffer.from(yaml));
  const result = validatePolicy(written);
  if (!result.valid) throw new Failure("these packs and settings make an invalid policy", result.errors);
  const unset = [...settings].filter(([name, setting]) => (recipe.set[name] ?? setting.default).length === 0);
  return { yaml, written, policy: result.policy, warnings: result.warnings, unset };
}

function fillingsFor(packs: readonly Pack[], { domain, set }: Recipe): Fillings {
  const fillings = new Map<string, Filling[]>([["domains", fillingsOf("domains", domain)]]);
  for (const { constants, settings } of packs) {
    for (const [name, text] of Object.entries(constants)) fillings.set(name, [text]);
    for (const [name, { kind, default: fallback }] of Object.entries(settings)) {
      const values = naming(name, () => fillingsOf(kind, set[name] ?? fallback));
      fillings.set(name, values);
    }
  }
  return fillings;
}

function naming<Result>(subject: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw new Error(`${subject}: ${messageOf(error)}`);
  }
}
