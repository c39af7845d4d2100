import type {
  CompiledPolicy,
  Exposure,
  Fingerprint,
  Placement,
  Selector,
  Subject,
  WatchedItem,
} from "@headgate/policy";
import {
  conjunctionOf,
  type Guard,
  type Lift,
  matchResource,
  namesIn,
  oncePer,
  STORE_SCOPE,
  termScope,
} from "@headgate/policy";
import type { ArgumentFindings, ToolUse } from "@headgate/schemas";
import { tracedArgument } from "../provenance/tracing.ts";

export type Inspected = {
  readonly use: Pick<ToolUse, "agent" | "session">;
  readonly subject: Subject;
  readonly exposure: Exposure;
  readonly fingerprint: (scope: string) => Fingerprint;
};

/** Tests every condition that needs no state, and fingerprints the values that the others ask about. */
export function inspect(call: Inspected, placement: Placement, policy: CompiledPolicy): ArgumentFindings {
  const { use, subject, exposure } = call;
  const { resources, items } = placement.watch;
  const standing: ArgumentFindings["candidateRules"][number][] = [];
  const asked = new Map<string, Selector>();
  const ask = (entry: Guard | Lift | undefined) => {
    for (const selector of entry ? conjunctionOf(entry.when).traced : []) asked.set(selector.id, selector);
  };
  for (const rule of placement.rulesFor(exposure)) {
    const guard = placement.guardOf(rule);
    const exceptions = guard && openExceptions(guard, call, () => placement.exposuresUnder(rule, exposure, subject));
    if (!guard || !exceptions) continue;
    standing.push({ ruleId: rule.id, exceptions });
    ask(guard);
    for (const position of exceptions) ask(guard.unless[position]);
  }
  const ofTerm = asked.size > 0 ? call.fingerprint(termScope(use.session)) : null;
  const matches = resources.map(({ guard }) => matchResource(guard, subject));
  return {
    resources: resources
      .filter(({ isOnResult }, at) => !isOnResult && matches[at] === "hit")
      .map(({ entryDigest }) => entryDigest),
    names: namesAskedOfCall(items).map((question) => namesIn(question, subject, call.fingerprint(STORE_SCOPE))),
    candidateRules: standing,
    traced: ofTerm ? [...asked.values()].map((each) => tracedArgument(each, subject.read(each), policy, ofTerm)) : [],
    uncertainResources: resources.filter((_, at) => matches[at] === "doubted").map(({ entryDigest }) => entryDigest),
  };
}

const namesAskedOfCall = oncePer((items: readonly WatchedItem[]) => {
  const questions = new Map(items.map(({ question }) => [question.entryDigest, question]));
  return [...questions.values()].filter(({ result }) => !result);
});

/** The exceptions that an origin may yet satisfy. Null if the rule cannot fire. */
function openExceptions(
  { when, unless }: Guard,
  { use, subject }: Inspected,
  exposures: () => readonly Exposure[],
): number[] | null {
  if (!conjunctionOf(when).mayHold(subject)) return null;
  const open: number[] = [];
  for (const [position, lift] of unless.entries()) {
    if (lift.agents?.length && !lift.agents.includes(use.agent)) continue;
    if (lift.exposure?.length && !exposures().every((each) => lift.exposure?.includes(each))) continue;
    const conditions = conjunctionOf(lift.when);
    if (!conditions.mustHold(subject)) continue;
    if (conditions.onOrigins.length === 0) return null;
    open.push(position);
  }
  return open;
}
