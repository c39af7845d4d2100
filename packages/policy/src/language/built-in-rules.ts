/** The rules that Headgate adds to those that a policy lists. */

import { PLACEHOLDER } from "@headgate/dlp/placeholder";
import { provenanceLimits } from "../provenance/limits.ts";
import type { RuleAction } from "./levels.ts";
import { type Policy, type Rule, ruleSchema } from "./schema.ts";

/** The id of the rule that `unmatched_tools.action` stands for. */
export const UNMATCHED_RULE_ID = "unmatched_tools";

function builtIn(id: string, action: RuleAction, description: string): Rule {
  return ruleSchema.parse({ id, description, after: "anything", action });
}

/** The rule that applies to every tool that no app matches. */
export function unmatchedRule(action: RuleAction): Rule {
  return builtIn(UNMATCHED_RULE_ID, action, "No app of the policy matches this tool");
}

/** Blocks a call that writes more to a store than can be labelled, since those labels would silently be lost. */
export const TOO_MANY_ITEMS = builtIn(
  "stores",
  "block",
  `The call writes more than ${provenanceLimits.itemsPerCallMax} items and folders, or a name that is too long`,
);

/**
 * Blocks a call that contains a masking placeholder. The pattern omits the brackets, which a model may have escaped.
 */
export const WRITES_PLACEHOLDER: Rule = {
  ...builtIn("masked_values", "block", "A placeholder must not overwrite the value that it hides"),
  message: `The call holds the placeholder ${PLACEHOLDER}, which could overwrite the real value that it hides`,
  when: [{ param: ["*"], matches: PLACEHOLDER.slice(1, -1) }],
};

/** Returns the placeholder rule if the policy masks anything and has no rule of its own with that id. */
export function placeholderRulesOf({ resources = [], rules }: Policy): Rule[] {
  const masks = resources.some(({ mask_values, mask_tags }) => mask_values || mask_tags?.length);
  return masks && !rules.some(({ id }) => id === WRITES_PLACEHOLDER.id) ? [WRITES_PLACEHOLDER] : [];
}
