import { remember, renew } from "../lineage/holders.ts";
import { renewOrigins } from "../provenance/recording.ts";
import { recordWrites, type Touches, touchesOfCall } from "../resources/touches.ts";
import type { Draft } from "../state/draft.ts";
import type { PolicyInForce } from "../state/in-force.ts";
import { assessUnder } from "./aim.ts";
import type { Sending } from "./sending.ts";

type Answered = Omit<Sending, "references">;

/** What an answered call leaves behind: if it was allowed, a read and the labels of what it writes. */
export function recordAnswer(
  call: Answered,
  inputSources: readonly string[],
  isAllowed: boolean,
  draft: Draft,
  policy: PolicyInForce,
): void {
  const { use } = call;
  renewOrigins(draft, use, policy);
  if (!isAllowed) {
    renew(draft, use, policy);
    return;
  }
  const touches = touchesOf(call, draft, policy);
  remember(
    draft,
    use,
    {
      evidence: "authorized",
      tags: [],
      inputSources,
      awaitedScan: null,
      labels: touches?.read,
      labelsIfMasked: touches?.readIfMasked,
    },
    policy,
  );
  if (touches && policy.active) recordWrites(use, touches, policy.active.place(use.tool, use.route), draft, policy);
}

function touchesOf(call: Answered, draft: Draft, { active, version }: PolicyInForce): Touches | undefined {
  if (!active?.watches) return undefined;
  const { watch } = active.place(call.use.tool, call.use.route);
  if (watch.resources.length + watch.items.length === 0) return undefined;
  const { findings } = assessUnder(call, call.contents, active, version);
  return findings ? touchesOfCall(watch, findings, draft) : undefined;
}
