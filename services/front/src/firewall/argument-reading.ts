/** From a call's arguments as they were sent to the values that are judged. It runs on any of the front's threads. */
import { randomBytes } from "node:crypto";
import {
  type Assessed,
  assessCall,
  type Contents,
  type MaskingAsked,
  maskingAskedBy,
  type Policies,
  type PolicyInForce,
  REFERENCE_PREFIX,
} from "@headgate/engine";
import type { JsonObject, Place } from "@headgate/policy";
import type { ToolUse } from "@headgate/schemas";
import { stringify } from "safe-stable-stringify";
import { type HookContext, judgedArguments } from "../entry/hooks/arguments.ts";
import { quoteLongIntegers } from "../http/json-outline.ts";
import { limits } from "../limits.ts";

export type Arguments = {
  /** The field of the request that holds them. */
  readonly member: string;
  /** Their values, or their JSON text if they are large or may hold an integer that parsing would round. */
  readonly sent: JsonObject | string;
  readonly hook?: HookContext;
};

/** `canonical` is the RFC 8785 form, which key order and spacing do not change. It is what is stored and approved. */
type ReadArguments = { readonly values: JsonObject; readonly canonical: Buffer };

/** Null if the canonical form is over the limit. */
export function readArguments({ sent, hook }: Arguments): ReadArguments | null {
  const parsed: JsonObject = typeof sent === "string" ? JSON.parse(sent) : sent;
  const values = hook ? judgedArguments(parsed, hook) : parsed;
  const mayBeRounded = typeof sent === "string" && !hook && /\d{16}/.test(sent);
  const canonical = Buffer.from(mayBeRounded ? withExactIntegers(sent) : stringify(values));
  return canonical.length > limits.argumentsBytesMax ? null : { values, canonical };
}

export type CallToRead = {
  readonly use: Omit<ToolUse, "argumentsDigest">;
  readonly arguments: Arguments;
  readonly resource: string | undefined;
  /** The values behind its references, once the decider has given them. */
  readonly revealed: readonly Place[];
};

export type ReadCall = { readonly canonical: Uint8Array; readonly assessed: Assessed };

/** Tests the policies' conditions on a call's arguments. Null if those are over the limit. */
export function readCall(call: CallToRead, policies: Policies, fingerprint: Contents["fingerprint"]): ReadCall | null {
  const read = readArguments(call.arguments);
  if (!read) return null;
  const contents = { arguments: () => read.values, resource: () => call.resource, fingerprint, isToken };
  return { canonical: read.canonical, assessed: assessCall(call.use, contents, policies, call.revealed) };
}

export type OutputOfCall = { readonly use: Pick<ToolUse, "tool" | "route">; readonly arguments: Arguments | null };

/** What a policy wants masked in the output of this call. Arguments that are absent or too large meet every condition. */
export function readMasking({ use, arguments: args }: OutputOfCall, { active }: PolicyInForce): MaskingAsked | null {
  const values = args && readArguments(args)?.values;
  return active && maskingAskedBy(active.place(use.tool, use.route), values ?? null);
}

function isToken(text: string): boolean {
  return text.startsWith(REFERENCE_PREFIX);
}

/** RFC 8785 would round an integer past 2^53, and an approval for one 64-bit id would then serve for its neighbours. */
function withExactIntegers(json: string): string {
  const mark = randomBytes(12).toString("base64url");
  const marked: JsonObject = JSON.parse(quoteLongIntegers(json, mark));
  return stringify(marked).replace(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1");
}
