import type { Request, RequestStatus } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";
import type { Draft } from "../state/draft.ts";
import { hasLapsed } from "../state/entities.ts";

/** A request runs out at its time, whether or not the event that says so has been decided yet. */
export function statusAt(
  { status, createdAtMs, expiresAtMs }: Pick<Request, "status" | "createdAtMs" | "expiresAtMs">,
  atMs: number,
): RequestStatus {
  return isOpen(status) && hasLapsed(createdAtMs, expiresAtMs, atMs) ? "expired" : status;
}

export function isOpen(status: RequestStatus): boolean {
  return status === "pending" || status === "approved";
}

/** Every change of a request goes through here, which keeps its agent's backlog in step. */
export function saveRequest(request: Request, draft: Draft): Request {
  const { id, use, status, expiresAtMs } = request;
  const step = Number(status === "pending") - Number(draft.read("Request", id)?.status === "pending");
  const pending = (draft.read("Backlog", use.agent)?.pending ?? 0) + step;
  // It lasts as long as the requests that it counts, so an expiry that nobody reported cannot hold a place for ever.
  if (step !== 0 && pending >= 0) draft.put(use.agent, { kind: "Backlog", pending }, expiresAtMs);
  draft.put(id, { ...request, kind: "Request" }, expiresAtMs + stateLimits.requestKeptMs);
  return request;
}
