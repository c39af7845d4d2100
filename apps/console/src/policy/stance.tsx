/** The effective mode of a policy (enforce, monitor, disabled or none), and its badges. */

import { Badge, type Term } from "../ui/badge.tsx";
import type { Policy, Saved } from "./queries.ts";

const STANCES = {
  enforce: { label: "Enforce mode", tone: "good" },
  monitor: { label: "Monitor mode", tone: "caution" },
  disabled: { label: "Disabled", tone: "danger" },
  none: { label: "No policy", tone: "plain" },
} as const satisfies Record<string, Term>;

export type Stance = keyof typeof STANCES;

/** Says what a policy does about a call that breaks a rule. */
export function stanceOf(policy: Policy | null): Stance {
  if (policy === null) return "none";
  if (policy.enabled === false) return "disabled";
  return policy.mode === "monitor" ? "monitor" : "enforce";
}

export const FAILS_OPEN = "It has fail_closed: false, so in an outage a call that its rules forbid goes ahead.";

export function failsOpen(policy: Policy | null): boolean {
  return stanceOf(policy) === "enforce" && policy?.fail_closed === false;
}

export function StanceBadge({ stance }: { readonly stance: Stance }) {
  return <Badge tone={STANCES[stance].tone}>{STANCES[stance].label}</Badge>;
}

export function SavedBadge({ saved: { policy, errors } }: { readonly saved: Saved }) {
  return errors ? <Badge tone="danger">Unreadable</Badge> : <StanceBadge stance={stanceOf(policy)} />;
}
