/** Chooses the changed calls that the report shows as examples. */

import type { CallResult, PastCall } from "@headgate/engine/replay";
import type { Source, Violation } from "@headgate/schemas";
import { replayLimits } from "../limits.ts";
import type { Change, Report, SampleCall } from "../report/schema.ts";
import type { SimulatedAnswer } from "../simulation/simulation.ts";

type Difference = {
  readonly call: PastCall;
  readonly before: CallResult;
  readonly after: SimulatedAnswer;
  readonly change: Change;
  /** The rule that made the difference, if one did. */
  readonly rule: string | null;
};

/** Keeps a few sessions for each rule and kind of change, so that a common change does not crowd out a rare one. */
export class Samples {
  readonly #sessions = new Map<string | null, Report["samples"][number]>();
  readonly #perCause = new Map<string, number>();

  offer(difference: Difference, lineageOf: (call: PastCall) => Source[]): void {
    const { call, change, rule } = difference;
    const { session } = call.use;
    let sample = this.#sessions.get(session);
    if (!sample) {
      if (this.#sessions.size >= replayLimits.samplesMax) return;
      const cause = `${change} ${rule}`;
      const taken = this.#perCause.get(cause) ?? 0;
      if (taken >= replayLimits.samplesPerCauseMax) return;
      sample = { session, changed: 0, calls: [] };
      this.#perCause.set(cause, taken + 1);
      this.#sessions.set(session, sample);
    }
    sample.changed += 1;
    if (sample.calls.length < replayLimits.callsPerSampleMax)
      sample.calls.push(toSampleCall(difference, lineageOf(call)));
  }

  report(): Report["samples"] {
    return structuredClone([...this.#sessions.values()]);
  }
}

function toSampleCall({ call, before, after, change }: Difference, lineage: readonly Source[]): SampleCall {
  const flow = after.verdict?.flow;
  const sources = lineage.map((source) => toSampleSource(source, flow?.violations ?? []));
  return {
    at: call.atMs / 1000,
    sequence: call.sequence,
    agent: call.use.agent,
    tool: call.use.tool,
    route: call.use.route,
    tool_call_id: call.use.toolCallId,
    change,
    before: { action: before.action, rules: before.rules },
    after: { action: after.action, rules: after.rules },
    exposure: flow?.destination.exposure ?? null,
    message: flow?.message ?? "No rule concerns this call",
    lineage: sources
      .sort((a, b) => Math.sign(b.rules.length) - Math.sign(a.rules.length))
      .slice(0, replayLimits.sourcesPerCallMax),
  };
}

function toSampleSource(source: Source, violations: readonly Violation[]): SampleCall["lineage"][number] {
  const { atMs, tool, route, apps, classification, tags, isUntrusted, scope, count, sequence } = source;
  const fired = violations.filter(({ sources }) =>
    sources.some((each) => each.sequence === sequence && each.scope === scope),
  );
  return {
    at: atMs / 1000,
    tool,
    route,
    apps,
    classification,
    tags,
    untrusted: isUntrusted,
    scope,
    count,
    rules: fired.map(({ ruleId }) => ruleId),
  };
}
