import type { Inspection, ToolUse } from "@headgate/schemas";
import type { Selector, Subject } from "../arguments/subject.ts";
import { selectorsOf } from "../policy/condition.ts";
import { type Guard, hits, isOnOrigin, mayHold, mustHold } from "../policy/guard.ts";
import type { CompiledPolicy, Exposure, Placement } from "../policy/index.ts";
import { STORE_SCOPE, termScope } from "../provenance/scopes.ts";
import type { Fingerprint } from "../provenance/terms.ts";
import { tracedArgument } from "../provenance/tracing.ts";
import { namesIn } from "../resources/names.ts";

export type Inspected = {
  readonly use: Pick<ToolUse, "agent" | "session">;
  readonly subject: Subject;
  readonly exposure: Exposure;
  readonly fingerprint: (scope: string) => Fingerprint;
};

/** Tests every condition that needs no state, and fingerprints the values that the others ask about. */
export function inspect(call: Inspected, placement: Placement, policy: CompiledPolicy): Inspection {
  const { use, subject, exposure } = call;
  const { resources, items } = placement.watch;
  const standing: Inspection["standing"][number][] = [];
  const asked = new Map<string, Selector>();
  for (const rule of placement.rulesFor(exposure)) {
    const guard = placement.guardOf(rule);
    const exceptions = guard && openExceptions(guard, call);
    if (!guard || !exceptions) continue;
    standing.push({ ruleId: rule.id, exceptions });
    const conditions = [...guard.when, ...exceptions.flatMap((position) => guard.unless[position]?.when ?? [])];
    for (const selector of conditions.filter(isOnOrigin).flatMap(selectorsOf)) asked.set(selector.id, selector);
  }
  const questions = new Map(items.map(({ question }) => [question.ask, question]));
  const ofTerm = asked.size > 0 ? call.fingerprint(termScope(use.session)) : null;
  return {
    resources: resources.filter(({ guard, isOnResult }) => !isOnResult && hits(guard, subject)).map(({ ask }) => ask),
    names: [...questions.values()]
      .filter(({ result }) => !result)
      .map((question) => namesIn(question, subject, call.fingerprint(STORE_SCOPE))),
    standing,
    traced: ofTerm
      ? Array.from(asked.values(), (each) => tracedArgument(each, subject.read(each), policy, ofTerm))
      : [],
  };
}

/** The exceptions that an origin may yet satisfy. Null if the rule cannot fire. */
function openExceptions({ when, unless }: Guard, { use, subject, exposure }: Inspected): number[] | null {
  if (!mayHold(when, subject)) return null;
  const open: number[] = [];
  for (const [position, lift] of unless.entries()) {
    if (lift.agents?.length && !lift.agents.includes(use.agent)) continue;
    if (lift.exposure?.length && !lift.exposure.includes(exposure)) continue;
    if (!mustHold(lift.when, subject)) continue;
    if (!lift.when.some(isOnOrigin)) return null;
    open.push(position);
  }
  return open;
}
