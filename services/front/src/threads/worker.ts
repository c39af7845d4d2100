/** The tasks of the front's worker threads. They take and give plain values, and have no key of the keyring. */
import type { MaskedOutput, MaskingOptions } from "@headgate/dlp/masking";
import { type Scenario, type Simulation, simulate } from "@headgate/engine/replay";
import {
  compilePolicy,
  compileVersion,
  type Policy,
  type PolicyInForce,
  promptFingerprints,
  type Validation,
  validatePolicy,
} from "@headgate/policy";
import { fingerprintWith } from "@headgate/sealing";
import { LRUCache } from "lru-cache";
import {
  type Arguments,
  type CallToRead,
  type MaskingQuery,
  readCall,
  readCanonical,
} from "../firewall/argument-reading.ts";
import { type BodyReading, type BodyTask, readBody } from "../http/body-reading.ts";

/**
 * A policy as a thread is given it. Threads cache compiled policies by the version, which is unique within a tenant.
 */
export type PolicyText = { readonly version: number; readonly document: string | null };

type CallTask = {
  readonly tenant: string;
  readonly call: CallToRead;
  readonly policy: PolicyText;
  readonly pinned: PolicyText | null;
  /** The keys for fingerprints, by their scope. */
  readonly fingerprintKeys: ReadonlyMap<string, string>;
};

const policies = new LRUCache<string, PolicyInForce>({ max: 64 });

function compiled(tenant: string, text: PolicyText): PolicyInForce {
  const key = `${tenant}/${text.version}`;
  const policy = policies.get(key) ?? compileVersion(text);
  policies.set(key, policy);
  return policy;
}

/** Reads a body, and gives back only its text. Values cost more to copy to another thread than to parse there. */
export function readLargeBody(task: BodyTask): BodyReading {
  const reading = readBody(task);
  return reading.kind === "read" ? { ...reading, body: undefined } : reading;
}

export function readLargeCall({
  tenant,
  call,
  policy,
  pinned,
  fingerprintKeys,
}: CallTask): ReturnType<typeof readCall> {
  const under = { policy: compiled(tenant, policy), pinned: pinned && compiled(tenant, pinned) };
  return readCall(call, under, (scope) => {
    const key = fingerprintKeys.get(scope);
    if (key === undefined) throw new Error("a call's task lacks the fingerprint key of a scope");
    return fingerprintWith(key);
  });
}

type CanonicalTask = {
  readonly tenant: string;
  readonly args: Arguments;
  readonly query: MaskingQuery<PolicyText> | null;
};

export function readLargeCanonical({ tenant, args, query }: CanonicalTask): ReturnType<typeof readCanonical> {
  return readCanonical(args, query && { ...query, policy: compiled(tenant, query.policy) });
}

export async function mask(task: { readonly json: string; readonly order: MaskingOptions }): Promise<MaskedOutput> {
  // The detectors are slow to load, and most policies mask nothing.
  const { maskOutput } = await import("@headgate/dlp/masking");
  return maskOutput(task.json, task.order);
}

export function readPrompt(task: {
  readonly prompt: string;
  readonly key: string;
}): ReturnType<typeof promptFingerprints> {
  return promptFingerprints(task.prompt, fingerprintWith(task.key));
}

export function validateLargePolicy(json: string): Validation {
  return validatePolicy(JSON.parse(json));
}

export function simulateCall(task: { readonly policy: Policy; readonly scenarioJson: string }): Simulation {
  const scenario: Omit<Scenario, "fingerprint"> = JSON.parse(task.scenarioJson);
  return simulate(compilePolicy(task.policy), { ...scenario, fingerprint: fingerprintWith("") });
}
