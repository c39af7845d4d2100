/** Assesses and seals arguments. Small ones are read on this thread, and large ones on a worker thread. */
import type { JsonObject } from "@headgate/common/json";
import type { CallAssessments, CallPolicies, MaskingPlan, PolicyInForce } from "@headgate/policy";
import { STORE_SCOPE, termScope } from "@headgate/policy";
import type { Sealed, Swap } from "@headgate/schemas";
import type { Sealer } from "@headgate/sealing";
import type { FastifyRequest } from "fastify";
import type { Front } from "../front.ts";
import { limits } from "../limits.ts";
import { Refusal } from "../refusal.ts";
import type { PolicyText } from "../threads/worker.ts";
import { type Arguments, type CallToRead, type MaskingQuery, readCall, readCanonical } from "./argument-reading.ts";

/** The arguments in one field of a request's body. The route must list that field in its `argumentFields`. */
export function argumentsIn({ argumentTexts }: FastifyRequest, field: string, values: JsonObject): Arguments {
  return { field, sent: argumentTexts?.[field] ?? values };
}

/** Assesses a call's arguments. `swaps` are the sealed values behind its references, if the decider has given them. */
export async function assessArguments(
  { sealer, threads }: Front,
  tenant: string,
  sent: Omit<CallToRead, "revealed">,
  swaps: readonly Swap[],
  policies: CallPolicies,
): Promise<{ readonly canonical: Buffer; readonly assessed: CallAssessments }> {
  // A worker thread has no keys, so the values are opened here.
  const revealed = swaps.map(({ path, value }) => ({ path, value: openJson(sealer, tenant, value).value ?? null }));
  const call = { ...sent, revealed };
  const bytes = swaps.reduce((sum, { value }) => sum + value.ciphertext.length, textLength(call.arguments));
  const readOnThread = () => {
    const scopes = [termScope(call.use.session), STORE_SCOPE];
    const fingerprintKeys = new Map(scopes.map((scope) => [scope, sealer.fingerprintKey(tenant, scope)]));
    const [policy, pinned] = [textOf(policies.policy), policies.pinned && textOf(policies.pinned)];
    return threads.run("readLargeCall", { tenant, call, policy, pinned, fingerprintKeys }, { tenant, bytes });
  };
  const read =
    bytes < limits.inlineArgumentsChars
      ? readCall(call, policies, (scope) => sealer.fingerprint(tenant, scope))
      : await readOnThread();
  if (!read) throw tooLarge(call.arguments);
  return { canonical: asBuffer(read.canonical), assessed: read.assessed };
}

/** Gives the canonical form of arguments, and answers a query about masking from the same parse. */
export async function canonicalize(
  { threads }: Front,
  tenant: string,
  args: Arguments,
  query: MaskingQuery | null = null,
): Promise<{ readonly canonical: Buffer; readonly masking: MaskingPlan | null }> {
  const bytes = textLength(args);
  const readOnThread = () => {
    const task = { tenant, args, query: query && { ...query, policy: textOf(query.policy) } };
    return threads.run("readLargeCanonical", task, { tenant, bytes });
  };
  const read = bytes < limits.inlineArgumentsChars ? readCanonical(args, query) : await readOnThread();
  if (!read) throw tooLarge(args);
  return { canonical: asBuffer(read.canonical), masking: read.masking };
}

/** Encrypts canonical arguments for the log, and gives the keyed digest by which equal arguments are recognised. */
export function sealArguments(sealer: Sealer, tenant: string, canonical: Buffer): { sealed: Sealed; digest: string } {
  return { sealed: sealer.seal(tenant, canonical), digest: sealer.digest(`arguments ${tenant}`, canonical) };
}

/** Decrypts and parses a JSON object that this product sealed. */
export function openJson(sealer: Sealer, tenant: string, sealed: Sealed): JsonObject {
  return JSON.parse(sealer.open(tenant, sealed).toString());
}

/** Long arguments always come as text, so parsed ones count as short. */
function textLength({ sent }: Arguments): number {
  return typeof sent === "string" ? sent.length : 0;
}

function tooLarge({ field }: Arguments): Refusal {
  return new Refusal(413, `${field} is larger than ${limits.argumentsBytesMax} bytes as canonical JSON`);
}

function asBuffer({ buffer, byteOffset, byteLength }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, byteLength);
}

const policyTexts = new WeakMap<PolicyInForce, PolicyText>();

function textOf(policy: PolicyInForce): PolicyText {
  const { version, saved } = policy;
  const text = policyTexts.get(policy) ?? { version, document: saved && JSON.stringify(saved) };
  policyTexts.set(policy, text);
  return text;
}
