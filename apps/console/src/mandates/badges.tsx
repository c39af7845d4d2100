/** The badges and short texts for mandates, runs and receipts. */

import { Ban, Hourglass } from "lucide-react";
import { Badge, type BadgeSpec } from "../ui/badge.tsx";
import type { Mandate, Receipt, Run } from "./queries.ts";

const STATUSES: Record<Mandate["status"] | Run["status"], BadgeSpec> = {
  ACTIVE: { label: "Active", tone: "good" },
  CLOSED: { label: "Expired", tone: "plain" },
  EXPIRED: { label: "Expired", tone: "plain" },
  COMPLETED: { label: "Completed", tone: "accent" },
  FAILED: { label: "Failed", tone: "caution" },
  CANCELLED: { label: "Cancelled", tone: "plain" },
  ABANDONED: { label: "Abandoned", tone: "plain" },
  REVOKED: { label: "Revoked", tone: "danger" },
};

export function StatusBadge({ status }: { readonly status: keyof typeof STATUSES }) {
  return <Badge tone={STATUSES[status].tone}>{STATUSES[status].label}</Badge>;
}

export const DENIALS: Record<NonNullable<Receipt["code"]>, string> = {
  RUN_INACTIVE: "The run had ended",
  SCOPE_DENIED: "Not permitted",
  INVALID_REFERENCE: "Invalid reference",
  BUDGET_EXHAUSTED: "Budget spent",
  FLOW_DENIED: "Blocked by a rule",
  APPROVAL_REQUIRED: "Needs approval",
};

export const OUTCOMES: Record<Receipt["outcome"], string> = {
  SUCCEEDED: "Succeeded",
  FAILED: "The upstream failed",
  PENDING: "No answer is recorded",
  NOT_INVOKED: "It never reached the upstream",
};

export function toneOf({ code }: Receipt): "good" | "caution" | "danger" {
  return code === null ? "good" : code === "APPROVAL_REQUIRED" ? "caution" : "danger";
}

export function DecisionBadge({ receipt }: { readonly receipt: Receipt }) {
  const tone = toneOf(receipt);
  if (tone === "good") return <Badge tone={tone}>Allowed</Badge>;
  return (
    <Badge tone={tone}>
      {tone === "caution" ? <Hourglass /> : <Ban />}
      {tone === "caution" ? "Held" : "Denied"}
    </Badge>
  );
}

/** Shortens a UUID to enough characters to tell it from the others on a page. */
export function shortId(id: string): string {
  return id.slice(0, 8);
}
