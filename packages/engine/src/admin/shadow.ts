/** Sets and promotes a shadow policy, which is tried beside the one in force. */

import type { BodyOf, Outcome } from "@headgate/schemas";
import { type Draft, rejected } from "../state/draft.ts";
import { audited } from "./audit.ts";
import { savePolicy, versionInForce } from "./policies.ts";

/** Stores or removes the shadow. The decider never judges by it: the replay service does. */
export function setShadow({ document, isEnforced }: BodyOf<"ShadowSet">, draft: Draft): Outcome {
  const { sequence, atMs: setAtMs } = draft;
  if (document !== null) {
    draft.put("", { kind: "Shadow", document, isEnforced, sequence, setAtMs, policyVersion: versionInForce(draft) });
    return audited(draft, { action: "shadow.set", target: `shadow ${sequence}` });
  }
  const shadow = draft.read("Shadow");
  if (!shadow) return { kind: "NothingChanged" };
  draft.remove("Shadow", "");
  return audited(draft, { action: "shadow.delete", target: `shadow ${shadow.sequence}` });
}

export function promoteShadow({ sequence, isForced }: BodyOf<"ShadowPromoted">, draft: Draft): Outcome {
  const shadow = draft.read("Shadow");
  if (!shadow) return rejected("not_found", "There is no shadow policy");
  if (sequence !== null && sequence !== shadow.sequence) {
    return rejected("conflict", `The shadow is now ${shadow.sequence}, and not ${sequence}. Read its report first.`);
  }
  const version = versionInForce(draft);
  if (version !== shadow.policyVersion && !isForced) {
    return rejected(
      "conflict",
      `The policy has gone from version ${shadow.policyVersion} to ${version} since the shadow was set, and promoting would undo that. Set the shadow again with those changes, or force it.`,
    );
  }
  draft.remove("Shadow", "");
  return savePolicy(shadow.document, null, draft, "policy.promote");
}
