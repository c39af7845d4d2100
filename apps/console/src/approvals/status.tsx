/** How the status of an approval request and its count of votes are shown. */

import { Badge, type BadgeSpec } from "../ui/badge.tsx";
import type { Request, Status } from "./requests.ts";

export const STATUSES: Readonly<Record<Status, BadgeSpec>> = {
  pending: { label: "Pending", tone: "caution" },
  approved: { label: "Approved", tone: "good" },
  consumed: { label: "Used", tone: "accent" },
  denied: { label: "Denied", tone: "danger" },
  expired: { label: "Expired", tone: "plain" },
};

export function StatusBadge({ status }: { readonly status: Status }) {
  return <Badge tone={STATUSES[status].tone}>{STATUSES[status].label}</Badge>;
}

export function formatQuorum({ approvals, required_approvals }: Request): string {
  return `${approvals.length} of ${required_approvals} approval${required_approvals === 1 ? "" : "s"}`;
}
