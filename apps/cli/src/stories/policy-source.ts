/** Finds the policy that a file of stories is to be played against. */

import { dirname, relative, resolve } from "node:path";
import { Failure, messageOf } from "@headgate/common/errors";
import type { Policy } from "@headgate/policy";
import { makePolicy } from "../packs/making.ts";
import { displayName, printWarnings, readPolicyFile } from "../policy-file.ts";
import type { StoryFile } from "./story-file.ts";

/** Where a policy comes from. Files whose sources have the same `key` count together for coverage. */
export type PolicySource = { readonly key: string; readonly name: string; readonly load: () => Promise<Policy> };

export function policySourceOf(file: StoryFile, filePath: string, givenPath: string | undefined): PolicySource {
  const path = givenPath ?? (file.policyPath && shortened(file.policyPath));
  if (path) return { key: path, name: displayName(path), load: () => readPolicyFile(path) };
  const { recipe } = file;
  if (!recipe) throw new Error(`${file.name}: it names no policy. Add 'policy: FILE' to it, or give --policy`);
  const folder = resolve(dirname(filePath));
  return {
    key: JSON.stringify([folder, recipe]),
    name: `init --pack ${recipe.pack.join(",")}`,
    async load() {
      const { policy, warnings } = await makePolicy(recipe, folder).catch((error) => {
        throw new Failure(`${file.name}: init: ${messageOf(error)}`, error instanceof Failure ? error.details : []);
      });
      printWarnings(warnings);
      return policy;
    },
  };
}

function shortened(path: string): string {
  const short = relative(resolve(), path);
  return short === "" || short === "-" || short.startsWith("..") ? path : short;
}
