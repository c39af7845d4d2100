import type { Call, Flow } from "@headgate/schemas";
import type { Draft } from "../state/draft.ts";
import { hold, latestRequest } from "./hold.ts";
import { covers } from "./quorum.ts";
import { statusAt } from "./requests.ts";
import { spend } from "./spend.ts";

/** For a call that a rule holds. */
export function releaseOrHold(flow: Flow, call: Call, isOverMcp: boolean, draft: Draft): Flow {
  if (call.resumes && covers(call.resumes, flow)) {
    return { ...flow, effect: "pass", message: "Cross-app flow approved at an earlier round of this call" };
  }
  const namesNone = isOverMcp || call.use.path === "hook_call";
  return spend(flow, namesNone ? withOwnApproval(call, draft) : call, draft) ?? hold(flow, call, draft);
}

/** MCP and hooks have no place for a grant, so there the call itself names its approval. */
function withOwnApproval(call: Call, draft: Draft): Call {
  const request = latestRequest(call, draft);
  if (!request || statusAt(request, draft.atMs) !== "approved") return call;
  return {
    ...call,
    proof: { via: "approval_request", requestId: request.id, grantId: null, expiresAtMs: null, refusal: null },
  };
}
