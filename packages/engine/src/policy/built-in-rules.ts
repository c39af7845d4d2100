import { stateLimits } from "../limits.ts";
import type { RuleAction } from "./levels.ts";
import type { Rule } from "./schema.ts";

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
    approval_ttl_seconds: stateLimits.defaultLifetimeSeconds,
  };
}

export function unmatchedRule(action: RuleAction): Rule {
  return builtIn(UNMATCHED_RULE_ID, action, "No app of the policy matches this tool");
}

/** A label that could not be written would be lost in silence. */
export const TOO_MANY_ITEMS = builtIn(
  "stores",
  "block",
  `The call writes more than ${stateLimits.itemsPerCallMax} items and folders, or a name that is too long`,
);
