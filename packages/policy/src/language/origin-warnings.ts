import type { Policy } from "./schema.ts";
import { asksOrigins } from "./watch.ts";
import type { Problems } from "./written.ts";

/** Warns of settings about trust that have no effect, because the setting that they depend on is missing. */
export function* checkOrigins(policy: Policy): Problems {
  const labelled = [...Object.values(policy.apps), ...(policy.resources ?? []), policy.unmatched_tools ?? {}];
  const hasUntrusted = labelled.some(({ untrusted }) => untrusted);
  for (const [index, { enabled, after }] of policy.rules.entries()) {
    if (!enabled || after !== "untrusted" || hasUntrusted) continue;
    yield {
      path: ["rules", index, "after"],
      message: "the rule can never fire: no app or resource is marked untrusted",
    };
  }
  for (const name of ["trusted_fields", "trusted_domains"] as const) {
    if (!policy[name]?.length || asksOrigins(policy)) continue;
    yield { path: [name], message: "has no effect, as no rule has a condition with from or not_from" };
  }
}
