import type { ArgumentOrigin, Flow, Inspection, ToolUse } from "@headgate/schemas";
import { isLabelled } from "../lineage/facts.ts";
import { factOf } from "../lineage/holders.ts";
import { type Reading, readFact } from "../lineage/labels.ts";
import { type Guard, isOnOrigin } from "../policy/guard.ts";
import type { CompiledPolicy, Rule } from "../policy/index.ts";
import { originsHolder } from "../provenance/recording.ts";
import { Tracer } from "../provenance/tracing.ts";
import { touchesOfCall } from "../resources/touches.ts";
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
  const { destination, placement, inspection } = aim;
  const adviceFor = (rule: Rule) => placement.adviceFor(rule, destination.exposure);
  if (!inspection) return judgeFlow(policy.policy, destination, violationsOf(aim.rules, held, adviceFor));

  const origins =
    inspection.traced.length > 0 && use.session !== null
      ? state.read("Origins", originsHolder(use.session))
      : undefined;
  const tracer = new Tracer(inspection.traced, origins, held, policy);
  const evidence = new Map(
    aim.rules.map((rule) => [rule, originsAgainst(rule, placement.guardOf(rule), inspection, tracer)]),
  );
  const rules = aim.rules.filter((rule) => evidence.get(rule) !== null);
  const readings = [...ownSends(use, aim, inspection, policy, state), ...held];
  return judgeFlow(
    policy.policy,
    destination,
    violationsOf(rules, readings, adviceFor, (rule) => evidence.get(rule) ?? []),
  );
}

/** What a call shares, forwards or attaches is judged as if the session had read it. */
function ownSends(
  use: Use,
  { placement }: Aim,
  inspection: Inspection,
  policy: CompiledPolicy,
  state: TenantState,
): Reading[] {
  const { sent: labels } = touchesOfCall(placement.watch, inspection, state);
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
  { standing }: Inspection,
  tracer: Tracer,
): ArgumentOrigin[] | null {
  if (!guard) return [];
  const met = guard.when.filter(isOnOrigin).map((condition) => tracer.mayMeet(condition));
  if (met.some((origins) => origins.length === 0)) return null;
  const open = standing.find(({ ruleId }) => ruleId === rule.id)?.exceptions ?? [];
  const exceptions = open.map((position) => guard.unless[position]?.when.filter(isOnOrigin) ?? []);
  if (exceptions.some((conditions) => conditions.every((condition) => tracer.mustHold(condition)))) return null;
  const against = [...met.flat(), ...exceptions.flat().flatMap((condition) => tracer.mayFail(condition))];
  return [...new Map(against.map((each) => [each.param, each])).values()];
}
