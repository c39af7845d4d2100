/** Turns a story into the events that the engine would see. */

import { isDeepStrictEqual } from "node:util";
import { messageOf } from "@headgate/common/errors";
import { ENGINE_VERSION } from "@headgate/engine";
import type { PastCall, PastEvent } from "@headgate/engine/replay";
import { type CompiledPolicy, compilePolicy, type Policy, promptFingerprints } from "@headgate/policy";
import { plainFingerprint } from "@headgate/replay";
import type { ToolUse } from "@headgate/schemas";
import { applyMasking, extractFindings, scanForTags } from "../traces/scanning.ts";
import type { CallStep, Story } from "./steps.ts";

/** A call with what is expected of it. `number` counts the story's steps from 1. */
export type ExpectedCall = Pick<CallStep, "expect" | "rule"> & {
  readonly kind: "cue";
  readonly call: PastCall;
  readonly number: number;
  readonly line: number;
  /** What the model would get, as JSON, if that differs from the step's `masked`. */
  readonly wrongOutput: { readonly expected: string; readonly got: string } | null;
};

/** A story as events, with its outputs scanned, so that it can be played many times. */
export type PreparedStory = readonly (ExpectedCall | Exclude<PastEvent, PastCall>)[];

export async function prepareStory({ steps }: Story, policy: Policy): Promise<PreparedStory> {
  const prepared: PreparedStory[number][] = [];
  const compiled = compilePolicy(policy);
  let atMs = 0;
  const moment = () => ({ sequence: prepared.length + 1, atMs, policyVersion: 0 });
  for (const [index, step] of steps.entries()) {
    if ("wait" in step) atMs += step.wait;
    else if ("clear" in step) prepared.push({ kind: "clear", ...moment(), session: step.clear });
    else if ("prompt" in step) {
      const { fingerprints } = promptFingerprints(step.prompt, plainFingerprint);
      prepared.push({ kind: "prompt", ...moment(), agent: "", session: step.session, fingerprints });
    } else {
      const { expect, rule, line } = step;
      const id = `step ${index + 1}`;
      const call = { ...moment(), ...callOf(step, id) };
      const output = await scanOutput(step, call.use, compiled).catch((error) => {
        throw new Error(`line ${line}: output: ${messageOf(error)}`);
      });
      const wrongOutput = differenceOf(step.masked, output?.json ?? "null");
      prepared.push({ kind: "cue", call, expect, rule, number: index + 1, line, wrongOutput });
      if (output) prepared.push({ kind: "output", ...moment(), ...output.recorded, scan: id, isOverdue: false });
    }
  }
  return prepared;
}

/** The output as the model would get it, and what would be recorded of it. Null for a step that has none. */
async function scanOutput(step: CallStep, caller: ToolUse, compiled: CompiledPolicy) {
  const isReplaceable = step.use_sanitized_output || step.masked !== undefined;
  if (step.output === undefined && step.tags === undefined && !isReplaceable) return null;
  const use = { ...caller, path: "tool_output" } as const;
  const given = JSON.stringify(step.output ?? null);
  const masked = isReplaceable ? await applyMasking(given, use, step.args, compiled) : null;
  const json = masked?.json ?? given;
  const found = step.output === undefined ? [] : await scanForTags(json, compiled.policy);
  const tags = [...new Set([...(step.tags ?? []), ...found])].sort();
  const findings = await extractFindings(json, use, step.args, [compiled]);
  return { json, recorded: { use, tags, findings, masking: masked, isReplaceable } };
}

function differenceOf(expected: unknown, got: string): ExpectedCall["wrongOutput"] {
  if (expected === undefined || isDeepStrictEqual(expected, JSON.parse(got))) return null;
  return { expected: JSON.stringify(expected), got };
}

function callOf(step: CallStep, toolCallId: string): Omit<PastCall, "sequence" | "atMs" | "policyVersion"> {
  const { agent, session, user = null, call: tool, route = "" } = step;
  return {
    kind: "call",
    use: {
      agent,
      session,
      keySession: null,
      user,
      instance: null,
      tool,
      route,
      toolCallId,
      argumentsDigest: null,
      path: "tool_check",
    },
    contents: { arguments: () => step.args, resource: () => step.resource, fingerprint: () => plainFingerprint },
    assessment: null,
    referenceLabels: step.reference_labels,
    denial: null,
    tenantMode: "enforce",
    approvals: step.approvals,
    isApprovalRefused: step.denied,
    isDegraded: false,
    flowControlOff: false,
    pinnedVersion: null,
    engineVersion: ENGINE_VERSION,
    // The output is recorded as if the call had been allowed, so that a call which is stopped takes its output with it.
    recorded: { action: "allow", rules: [] },
  };
}
