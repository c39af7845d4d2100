/** Makes one policy from packs, the company's domains and settings. */

import { Failure, messageOf } from "@headgate/common/errors";
import { type Policy, validatePolicy } from "@headgate/policy";
import { parsePolicyText, quoteAmbiguousText } from "@headgate/policy/file";
import { z } from "zod";
import { fields } from "../stories/steps.ts";
import { join } from "./join.ts";
import { basePack, loadPack, type Pack } from "./pack.ts";
import { type Setting, type Substitution, substitutionsOf } from "./settings.ts";
import { type Substitutions, substituteSettings } from "./substitute.ts";

const list = z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(z.string()));

export const recipeSchema = fields({ domain: list, pack: list, set: z.record(z.string(), list).default({}) });

/** What to make a policy from: the company's domains, the packs and their settings. */
export type Recipe = z.output<typeof recipeSchema>;

/** A policy that was made from packs. */
export type MadePolicy = {
  readonly yaml: string;
  /** The policy as written, with no defaults filled in. */
  readonly written: unknown;
  readonly policy: Policy;
  readonly warnings: readonly string[];
  /** The packs' settings that have no value. */
  readonly unset: readonly (readonly [name: string, setting: Setting])[];
};

/** Makes and validates the policy. A pack that is named by its path is found from `folder`. */
export async function makePolicy(recipe: Recipe, folder: string): Promise<MadePolicy> {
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
    const substitutions = substitutionsFor([base, pack], recipe);
    withErrorPrefix(`pack ${pack.name}`, () => substituteSettings(pack, substitutions));
  }
  const document = join(base, packs);
  document.commentBefore = ` Made by \`headgate init\` from the packs ${packs.map(({ name }) => name).join(", ")}. Edit it freely.`;
  quoteAmbiguousText(document);
  const yaml = document.toString({ lineWidth: 120 });
  // The text is parsed again, so that what is validated is what the user gets.
  const written = parsePolicyText(Buffer.from(yaml));
  const result = validatePolicy(written);
  if (!result.valid) throw new Failure("these packs and settings make an invalid policy", result.errors);
  const unset = [...settings].filter(([name, setting]) => (recipe.set[name] ?? setting.default).length === 0);
  return { yaml, written, policy: result.policy, warnings: result.warnings, unset };
}

function substitutionsFor(packs: readonly Pack[], { domain, set }: Recipe): Substitutions {
  const substitutions = new Map<string, Substitution[]>([["domains", substitutionsOf("domains", domain)]]);
  for (const { constants, settings } of packs) {
    for (const [name, text] of Object.entries(constants)) substitutions.set(name, [text]);
    for (const [name, { kind, default: fallback }] of Object.entries(settings)) {
      const values = withErrorPrefix(name, () => substitutionsOf(kind, set[name] ?? fallback));
      substitutions.set(name, values);
    }
  }
  return substitutions;
}

function withErrorPrefix<Result>(subject: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw new Error(`${subject}: ${messageOf(error)}`);
  }
}
