import type { PastCall, PastEvent, Policy } from "@headgate/engine";
import { compilePolicy, ENGINE_VERSION, promptPrints } from "@headgate/engine";
import { messageOf } from "../failure.ts";
import { gleaningOf, plainFingerprint, tagsIn } from "../traces/scanning.ts";
import type { CallStep, Story } from "./steps.ts";

/** A call with what is expected of it. `number` counts the story's steps from 1. */
export type Cue = Pick<CallStep, "expect" | "rule"> & {
  readonly kind: "cue";
  readonly call: PastCall;
  readonly number: number;
  readonly line: number;
};

/** A story as events, with its outputs scanned, so that it can be played many times. */
export type Script = readonly (Cue | Exclude<PastEvent, PastCall>)[];

export async function scriptOf({ steps }: Story, policy: Policy): Promise<Script> {
  const script: Script[number][] = [];
  const compiled = compilePolicy(policy);
  let atMs = 0;
  const moment = () => ({ sequence: script.length + 1, atMs, policyVersion: 0 });
  for (const [index, step] of steps.entries()) {
    if ("wait" in step) atMs += step.wait;
    else if ("clear" in step) script.push({ kind: "clear", ...moment(), session: step.clear });
    else if ("prompt" in step) {
      const { prints } = promptPrints(step.prompt, plainFingerprint);
      script.push({ kind: "prompt", ...moment(), agent: "", session: step.session, prints });
    } else {
      const { expect, rule, line } = step;
      const id = `step ${index + 1}`;
      const call = { ...moment(), ...callOf(step, id) };
      script.push({ kind: "cue", call, expect, rule, number: index + 1, line });
      if (step.output === undefined && step.tags === undefined) continue;
      const tags = await tagsOf(step, policy).catch((error) => {
        throw new Error(`line ${line}: output: ${messageOf(error)}`);
      });
      const use = { ...call.use, path: "tool_output" } as const;
      const gleaning = await gleaningOf(JSON.stringify(step.output ?? null), use, step.args, [compiled]);
      script.push({ kind: "output", ...moment(), use, tags, gleaning, scan: id, isOverdue: false });
    }
  }
  return script;
}

async function tagsOf({ output, tags = [] }: CallStep, policy: Policy): Promise<string[]> {
  const found = output === undefined ? [] : await tagsIn(JSON.stringify(output), policy);
  return [...new Set([...tags, ...found])].sort();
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
    // As if it had gone through, so that a call which is stopped takes its output with it.
    recorded: { action: "allow", rules: [] },
  };
}
