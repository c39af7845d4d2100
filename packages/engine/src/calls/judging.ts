import type { CompiledPolicy, Rule } from "@headgate/policy";
import { conjunctionOf, type Guard } from "@headgate/policy";
import type { ArgumentFindings, ArgumentOrigin, Flow, ToolUse } from "@headgate/schemas";
import { isLabelled } from "../lineage/facts.ts";
import { factOf } from "../lineage/holders.ts";
import { type Reading, readFact } from "../lineage/labels.ts";
import { sessionOrigins } from "../provenance/recording.ts";
import { Tracer } from "../provenance/tracing.ts";
import { joinedLabels } from "../resources/labels.ts";
import { doubtedLabels, touchesOfCall } from "../resources/touches.ts";
import type { TenantState } from "../state/entities.ts";
import type { Aim } from "./aim.ts";
import { judgeFlow } from "./flow.ts";
import { violationsOf } from "./violations.ts";

type Use = Pick<ToolUse, "tool" | "route" | "path" | "toolCallId" | "session">;

/** `held` is what the call could carry from before, newest first. */
export function judgeAim(
  use: Use,
  aim: Aim,
  held: readonly Reading[],
  policy: CompiledPolicy,
  state: TenantState,
): Flow {
  const { destination, placement, findings } = aim;
  const adviceFor = (rule: Rule) => placement.adviceFor(rule, destination.exposure);
  if (!findings) return judgeFlow(policy.policy, destination, violationsOf(aim.rules, held, adviceFor));

  const origins = findings.traced.length > 0 && use.session !== null ? sessionOrigins(use.session, state) : undefined;
  const tracer = new Tracer(findings.traced, origins, held, policy);
  const readings = ownSends(use, aim, findings, policy, state).concat(held);
  const originsOf = (rule: Rule) => originsAgainst(rule, placement.guardOf(rule), findings, tracer);
  return judgeFlow(policy.policy, destination, violationsOf(aim.rules, readings, adviceFor, originsOf));
}

/** What a call shares, forwards or attaches is judged as if the session had read it. */
function ownSends(
  use: Use,
  { placement }: Aim,
  findings: ArgumentFindings,
  policy: CompiledPolicy,
  state: TenantState,
): Reading[] {
  const { sent } = touchesOfCall(placement.watch, findings, state);
  const labels = joinedLabels([sent, ...doubtedLabels(placement.watch, findings)]);
  if (!isLabelled(labels)) return [];
  const observation = { evidence: "authorized", tags: [], inputSources: [], awaitedScan: null, labels } as const;
  const fact = factOf(use, observation, { active: policy }, { sequence: 0, atMs: state.atMs });
  const reading = readFact(fact, "call", policy);
  return reading ? [reading] : [];
}

/** The arguments whose origin sets a rule off. Null if origins lift it. */
function originsAgainst(
  rule: Rule,
  guard: Guard | null,
  { candidateRules: standing }: ArgumentFindings,
  tracer: Tracer,
): ArgumentOrigin[] | null {
  if (!guard) return [];
  const against = new Map<string, ArgumentOrigin>();
  for (const condition of conjunctionOf(guard.when).onOrigins) {
    const origins = tracer.mayMeet(condition);
    if (origins.length === 0) return null;
    for (const each of origins) against.set(each.param, each);
  }
  for (const position of standing.find(({ ruleId }) => ruleId === rule.id)?.exceptions ?? []) {
    const conditions = conjunctionOf(guard.unless[position]?.when ?? []).onOrigins;
    if (conditions.every((condition) => tracer.mustHold(condition))) return null;
    for (const condition of conditions) for (const each of tracer.mayFail(condition)) against.set(each.param, each);
  }
  return [...against.values()];
}
