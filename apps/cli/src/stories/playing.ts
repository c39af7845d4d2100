import { type Judged, letsThrough } from "@headgate/engine";
import type { Policy } from "@headgate/policy";
import { Counterfactual } from "@headgate/replay";
import type { Source } from "@headgate/schemas";
import type { Cue, Script } from "./script.ts";

export type Miss = { readonly cue: Cue; readonly got: Judged; readonly lineage: readonly Source[] };

/** A story stops at its first miss, as what follows would be another story. */
export type Played = { readonly miss: Miss | null; readonly fired: ReadonlySet<string> };

/** From a clean state and as if enforced, through the code that judges live calls. */
export function play(script: Script, policy: Policy): Played {
  const history = new Counterfactual(policy, true);
  const fired = new Set<string>();
  for (const each of script) {
    if (each.kind !== "cue") {
      history.record(each);
      continue;
    }
    const got = history.judge(each.call);
    if (!meets(got, each) || each.wrongOutput)
      return { miss: { cue: each, got, lineage: history.lineageAt(each.call) }, fired };
    for (const rule of got.rules) fired.add(rule);
    history.recordCall(each.call, got);
  }
  return { miss: null, fired };
}

/** A call with no expectation must still go through: a read that was stopped would let later steps pass for nothing. */
function meets({ action, rules }: Judged, { expect, rule }: Cue): boolean {
  return expect === undefined ? letsThrough(action) : action === expect && rule.every((id) => rules.includes(id));
}
