import { PLACEHOLDER } from "@headgate/dlp/placeholder";
import { provenanceLimits } from "../provenance/limits.ts";
import type { RuleAction } from "./levels.ts";
import type { Policy, Rule } from "./schema.ts";

export const UNMATCHED_RULE_ID = "unmatched_tools";

function builtIn(id: string, action: RuleAction, description: string): Rule {
  return {
    id,
    description,
    enabled: true,
    after: "anything",
    source: { apps: [], classifications: [], tags: [] },
    destination: { apps: [], tools: [], exposure: [] },
    action,
    min_approvals: 1,
    approval_ttl_seconds: 3600,
  };
}

export function unmatchedRule(action: RuleAction): Rule {
  return builtIn(UNMATCHED_RULE_ID, action, "No app of the policy matches this tool");
}

/** A label that could not be written would be lost in silence. */
export const TOO_MANY_ITEMS = builtIn(
  "stores",
  "block",
  `The call writes more than ${provenanceLimits.itemsPerCallMax} items and folders, or a name that is too long`,
);

/** The condition leaves out the brackets, which a model may have escaped. */
export const WRITES_PLACEHOLDER: Rule = {
  ...builtIn("masked_values", "block", "A placeholder must not overwrite the value that it hides"),
  message: `The call holds the placeholder ${PLACEHOLDER}, which could overwrite the real value that it hides`,
  when: [{ param: ["*"], matches: PLACEHOLDER.slice(1, -1) }],
};

/** A policy that masks has this rule, unless it has one of its own with the same id. */
export function placeholderRulesOf({ resources = [], rules }: Policy): Rule[] {
  const masks = resources.some(({ mask_values, mask_tags }) => mask_values || mask_tags?.length);
  return masks && !rules.some(({ id }) => id === WRITES_PLACEHOLDER.id) ? [WRITES_PLACEHOLDER] : [];
}
