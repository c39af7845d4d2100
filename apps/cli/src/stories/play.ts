/** Plays one story against a policy. */

import { type CallResult, letsThrough } from "@headgate/engine/replay";
import type { Policy } from "@headgate/policy";
import { Simulation } from "@headgate/replay";
import type { Source } from "@headgate/schemas";
import type { ExpectedCall, PreparedStory } from "./prepare.ts";

/** A call whose verdict was not the expected one. */
export type Mismatch = {
  readonly expectedCall: ExpectedCall;
  readonly got: CallResult;
  readonly lineage: readonly Source[];
};

/** The result of a story. It stops at its first mismatch, because the later steps assumed another verdict. */
export type PlayResult = { readonly mismatch: Mismatch | null; readonly fired: ReadonlySet<string> };

/** Plays a story from a clean state and as if enforced, through the code that judges live calls. */
export function play(prepared: PreparedStory, policy: Policy): PlayResult {
  const history = new Simulation(policy, true);
  const fired = new Set<string>();
  for (const each of prepared) {
    if (each.kind !== "cue") {
      history.record(each);
      continue;
    }
    const got = history.judge(each.call);
    if (!meets(got, each) || each.wrongOutput)
      return { mismatch: { expectedCall: each, got, lineage: history.lineageAt(each.call) }, fired };
    for (const rule of got.rules) fired.add(rule);
    history.recordCall(each.call, got);
  }
  return { mismatch: null, fired };
}

/**
 * Whether a verdict is as expected. A call with no expectation must still be allowed, or later steps could pass only
 * because a read was stopped.
 */
function meets({ action, rules }: CallResult, { expect, rule }: ExpectedCall): boolean {
  return expect === undefined ? letsThrough(action) : action === expect && rule.every((id) => rules.includes(id));
}
