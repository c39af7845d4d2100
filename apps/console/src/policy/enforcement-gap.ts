/** Works out why a tenant's policy is not being enforced. */

import type { ActivePolicy, SavedPolicy } from "./queries.ts";

type EnforcementGap = { readonly headline: string; readonly reasons: readonly string[] };

function policyReason({ configured, enforced, globally_disabled, policy }: SavedPolicy): string | null {
  if (!configured) return "No policy is saved.";
  if (!policy) return "This release cannot read the saved policy.";
  if (policy.enabled === false) return "The policy is disabled.";
  if (!enforced && !globally_disabled) return "The policy has no enabled rule.";
  return policy.mode === "monitor" ? "The policy is in monitor mode, so it only reports." : null;
}

/**
 * Returns null if the policy is enforced. Otherwise it gives every reason, so that fixing one does not uncover another.
 */
export function enforcementGap({ saved, tenant: { mode } }: ActivePolicy): EnforcementGap | null {
  const reasons = [
    saved.globally_disabled && "The server runs with SHIELD_XFLOW off.",
    policyReason(saved),
    mode === "monitor" && "The tenant is in monitor mode, so every call goes ahead.",
  ].flatMap((reason) => reason || []);
  if (reasons.length === 0) return null;
  if (mode === "monitor") return { headline: "Nothing is enforced.", reasons };
  // Without a policy, an agent is still limited to the tools that it is registered with.
  return {
    headline: saved.errors && !saved.globally_disabled ? "Every call is blocked." : "No rule is enforced.",
    reasons,
  };
}
