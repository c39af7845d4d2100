/** The status of an approval request, and how a request is saved. */

import type { Request, RequestStatus } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";
import type { Draft } from "../state/draft.ts";
import { hasLapsed } from "../state/entities.ts";

/**
 * A request's status at a given time. It expires on time, whether or not the event that says so has been decided yet.
 */
export function statusAt(
  { status, createdAtMs, expiresAtMs }: Pick<Request, "status" | "createdAtMs" | "expiresAtMs">,
  atMs: number,
): RequestStatus {
  return isOpen(status) && hasLapsed(createdAtMs, expiresAtMs, atMs) ? "expired" : status;
}

export function isOpen(status: RequestStatus): boolean {
  return status === "pending" || status === "approved";
}

/**
 * Saves a request. Every change of a request goes through here, which keeps its agent's count of pending requests
 * right.
 */
export function saveRequest(request: Request, draft: Draft): Request {
  const { id, use, status, expiresAtMs } = request;
  const step = Number(status === "pending") - Number(draft.read("Request", id)?.status === "pending");
  const pending = (draft.read("Backlog", use.agent)?.pending ?? 0) + step;
  // The count expires with the requests that it counts, so an expiry that nobody reported cannot count for ever.
  if (step !== 0 && pending >= 0) draft.put(use.agent, { kind: "Backlog", pending }, expiresAtMs);
  draft.put(id, { ...request, kind: "Request" }, expiresAtMs + stateLimits.requestKeptMs);
  return request;
}
