/** Reads, assesses and seals arguments. Small ones are read on this thread, and the others on a worker thread. */
import type { Assessed, MaskingAsked, Policies, PolicyInForce } from "@headgate/engine";
import { type JsonObject, type Place, STORE_SCOPE, termScope } from "@headgate/policy";
import type { Sealed, Swap } from "@headgate/schemas";
import type { Sealer } from "@headgate/sealing";
import { type ArgumentMember, type ArgumentTexts, THREAD_ARGUMENT_CHARS } from "../http/body-reading.ts";
import { limits } from "../limits.ts";
import type { Front } from "../parts.ts";
import { Refusal } from "../refusal.ts";
import type { PolicyText } from "../threads/worker.ts";
import {
  type Arguments,
  type CallToRead,
  type OutputOfCall,
  readArguments,
  readCall,
  readMasking,
} from "./argument-reading.ts";

export type { Arguments };

/** The arguments in one member of a body. */
export function argumentsIn(member: ArgumentMember, values: JsonObject, texts: ArgumentTexts | null): Arguments {
  return { member, sent: texts?.[member] ?? values };
}

/** Long arguments always come as text. */
function textLength({ sent }: Arguments): number {
  return typeof sent === "string" ? sent.length : 0;
}

function tooLarge({ member }: Arguments): Refusal {
  return new Refusal(413, `${member} is larger than ${limits.argumentsBytesMax} bytes as canonical JSON`);
}

function bufferOver({ buffer, byteOffset, byteLength }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, byteLength);
}

export async function canonicalize({ threads }: Front, tenant: string, args: Arguments): Promise<Buffer> {
  const bytes = textLength(args);
  const canonical =
    bytes < THREAD_ARGUMENT_CHARS
      ? readArguments(args)?.canonical
      : await threads.run("canonicalForm", args, { tenant, bytes });
  if (!canonical) throw tooLarge(args);
  return bufferOver(canonical);
}

/** `swaps` are the sealed values behind the call's references, once the decider has given them. */
export async function assessArguments(
  { sealer, threads }: Front,
  tenant: string,
  { swaps, ...sent }: Omit<CallToRead, "revealed"> & { readonly swaps: readonly Swap[] },
  policies: Policies,
): Promise<{ readonly canonical: Buffer; readonly assessed: Assessed }> {
  const call = { ...sent, revealed: openSwaps(sealer, tenant, swaps) };
  const bytes = swaps.reduce((sum, { value }) => sum + value.ciphertext.length, textLength(call.arguments));
  const onThread = () => {
    const scopes = [termScope(call.use.session), STORE_SCOPE];
    const fingerprintKeys = new Map(scopes.map((scope) => [scope, sealer.fingerprintKey(tenant, scope)]));
    const [policy, pinned] = [textOf(policies.policy), policies.pinned && textOf(policies.pinned)];
    return threads.run("readLargeCall", { tenant, call, policy, pinned, fingerprintKeys }, { tenant, bytes });
  };
  const read =
    bytes < THREAD_ARGUMENT_CHARS
      ? readCall(call, policies, (scope) => sealer.fingerprint(tenant, scope))
      : await onThread();
  if (!read) throw tooLarge(call.arguments);
  return { canonical: bufferOver(read.canonical), assessed: read.assessed };
}

export async function maskingAskedOf(
  { threads }: Front,
  tenant: string,
  output: OutputOfCall,
  policy: PolicyInForce,
): Promise<MaskingAsked | null> {
  const bytes = output.arguments ? textLength(output.arguments) : 0;
  if (bytes < THREAD_ARGUMENT_CHARS) return readMasking(output, policy);
  return threads.run("readLargeMasking", { tenant, output, policy: textOf(policy) }, { tenant, bytes });
}

const policyTexts = new WeakMap<PolicyInForce, PolicyText>();

function textOf(policy: PolicyInForce): PolicyText {
  const { version, saved } = policy;
  const text = policyTexts.get(policy) ?? { version, document: saved && JSON.stringify(saved) };
  policyTexts.set(policy, text);
  return text;
}

export function openSwaps(sealer: Sealer, tenant: string, swaps: readonly Swap[]): Place[] {
  return swaps.map(({ path, value }) => ({ path, value: JSON.parse(sealer.open(tenant, value).toString()).value }));
}

export function sealArguments(sealer: Sealer, tenant: string, canonical: Buffer): { sealed: Sealed; digest: string } {
  return { sealed: sealer.seal(tenant, canonical), digest: sealer.digest(`arguments ${tenant}`, canonical) };
}
