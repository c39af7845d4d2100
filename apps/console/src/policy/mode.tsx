/** The effective mode of a policy (enforce, monitor, disabled or none), and its badges. */

import { Badge, type BadgeSpec } from "../ui/badge.tsx";
import type { Policy, SavedPolicy } from "./queries.ts";

const MODES = {
  enforce: { label: "Enforce mode", tone: "good" },
  monitor: { label: "Monitor mode", tone: "caution" },
  disabled: { label: "Disabled", tone: "danger" },
  none: { label: "No policy", tone: "plain" },
} as const satisfies Record<string, BadgeSpec>;

export type EffectiveMode = keyof typeof MODES;

/** Says what a policy does about a call that breaks a rule. */
export function effectiveMode(policy: Policy | null): EffectiveMode {
  if (policy === null) return "none";
  if (policy.enabled === false) return "disabled";
  return policy.mode === "monitor" ? "monitor" : "enforce";
}

export const FAILS_OPEN = "It has fail_closed: false, so in an outage a call that its rules forbid goes ahead.";

export function failsOpen(policy: Policy | null): boolean {
  return effectiveMode(policy) === "enforce" && policy?.fail_closed === false;
}

export function ModeBadge({ mode }: { readonly mode: EffectiveMode }) {
  return <Badge tone={MODES[mode].tone}>{MODES[mode].label}</Badge>;
}

export function SavedBadge({ saved: { policy, errors } }: { readonly saved: SavedPolicy }) {
  return errors ? <Badge tone="danger">Unreadable</Badge> : <ModeBadge mode={effectiveMode(policy)} />;
}
