/** The words and colours with which the pages show audit events. */
import { ACTIONS, type Action, type BadgeSpec, isAction } from "../ui/badge.tsx";
import type { AuditEvent, Source } from "./audit-reader.ts";

/** The actions of a verdict, from the mildest to the strictest. */
export const STRICTNESS: readonly Action[] = Object.keys(ACTIONS).filter(isAction);

export const KINDS = {
  call: "Calls",
  output: "Outputs",
  approval: "Approvals",
  admin: "Admin actions",
  authority: "Runs and tokens",
  rejection: "Rejections",
} as const;

export type Kind = keyof typeof KINDS;

export function isKind(kind: string): kind is Kind {
  return Object.hasOwn(KINDS, kind);
}

/** The actions of each kind of event. The other kinds have too many actions to list. */
export const ACTIONS_OF: Partial<Record<string, Readonly<Record<string, BadgeSpec>>>> = {
  call: ACTIONS,
  output: {
    recorded: { label: "Recorded", tone: "plain" },
    tagged: { label: "Tagged", tone: "note" },
    masked: { label: "Masked", tone: "note" },
  },
  approval: {
    requested: { label: "Requested", tone: "caution" },
    voted: { label: "Voted", tone: "accent" },
    approved: { label: "Approved", tone: "good" },
    denied: { label: "Denied", tone: "danger" },
    expired: { label: "Expired", tone: "plain" },
    consumed: { label: "Spent", tone: "plain" },
  },
};

type BadgeFields = Pick<AuditEvent, "kind" | "action" | "refused" | "severity">;

/**
 * Whether a call went ahead in an outage although the rules would have stopped it. No other allowed call has a high
 * severity.
 */
export function isAllowedAgainstPolicy({ action, severity }: BadgeFields): boolean {
  return action === "allow" && severity === "high";
}

export function badgeOf(event: BadgeFields): BadgeSpec {
  const { kind, action, refused } = event;
  if (isAllowedAgainstPolicy(event)) return { label: "Not stopped", tone: "danger" };
  const listed = ACTIONS_OF[kind]?.[action];
  if (listed) return listed;
  if (refused) return { label: kind === "rejection" ? "Rejected" : "Refused", tone: "danger" };
  return { label: kind === "admin" ? "Admin" : "Authority", tone: "plain" };
}

/** Says where a read happened, if it was not in the session itself. */
export const SCOPES: Readonly<Record<Source["scope"], string | null>> = {
  session: null,
  principal: "Kept by the principal",
  reference: "Through a reference",
  call: "Sent by the call itself",
};

/** The most reads that one event names. */
export const SOURCES_MAX = 5;
