/** Turns a call's arguments, as they were sent, into the values that are judged. This runs on any of the threads. */
import { randomBytes } from "node:crypto";
import type { JsonObject } from "@headgate/common/json";
import {
  assessCall,
  type CallAssessments,
  type CallContents,
  type CallPolicies,
  type LocatedValue,
  type MaskingPlan,
  type PolicyInForce,
  planMasking,
  REFERENCE_PREFIX,
} from "@headgate/policy";
import type { ToolUse } from "@headgate/schemas";
import { stringify } from "safe-stable-stringify";
import { quoteLongIntegers } from "../http/json-outline.ts";
import { limits } from "../limits.ts";

/** A call's arguments as they were sent. */
export type Arguments = {
  /** The field of the request that they came in, for error messages. */
  readonly field: string;
  /** Their values, or their JSON text if they are large or may contain an integer that parsing would round. */
  readonly sent: JsonObject | string;
  /** Set by an entry point whose tools run on the agent's own machine. */
  readonly local?: LocalContext;
};

/** The working directory, which is judged as the argument `cwd`, and the arguments that are left out of the call. */
type LocalContext = { readonly cwd: string; readonly ignored: readonly string[] };

/** What `readCall` needs to know of a call. */
export type CallToRead = {
  readonly use: Omit<ToolUse, "argumentsDigest">;
  readonly arguments: Arguments;
  readonly resource: string | undefined;
  /** The values behind its references, once the decider has given them. */
  readonly revealed: readonly LocatedValue[];
};

/** Tests the policies' conditions on a call's arguments. Gives null if the arguments are over the size limit. */
export function readCall(
  call: CallToRead,
  policies: CallPolicies,
  fingerprint: CallContents["fingerprint"],
): { readonly canonical: Uint8Array; readonly assessed: CallAssessments } | null {
  const read = readArguments(call.arguments);
  if (!read) return null;
  const contents = { arguments: () => read.values, resource: () => call.resource, fingerprint, isToken };
  return { canonical: read.canonical, assessed: assessCall(call.use, contents, policies, call.revealed) };
}

/** The tool whose output may be masked, and the policy that says so. */
export type MaskingQuery<Policy = PolicyInForce> = Pick<ToolUse, "tool" | "route"> & { readonly policy: Policy };

/**
 * Gives the canonical form of arguments and, if there is a query, what its policy wants masked in the output of a call
 * that has them. Gives null if the arguments are over the size limit.
 */
export function readCanonical(
  args: Arguments,
  query: MaskingQuery | null,
): { readonly canonical: Uint8Array; readonly masking: MaskingPlan | null } | null {
  const read = readArguments(args);
  return read && { canonical: read.canonical, masking: maskingFor(query, read.values) };
}

/** What a policy wants masked in a tool's output. If the arguments are unknown, every entry for the tool applies. */
export function maskingFor(query: MaskingQuery | null, values: JsonObject | null): MaskingPlan | null {
  return query?.policy.active ? planMasking(query.policy.active.forTool(query.tool, query.route), values) : null;
}

/** The canonical form is that of RFC 8785, which key order and spacing do not change. It is stored and approved. */
function readArguments({ sent, local }: Arguments): { values: JsonObject; canonical: Buffer } | null {
  const parsed: JsonObject = typeof sent === "string" ? JSON.parse(sent) : sent;
  const values = local ? withLocalContext(parsed, local) : parsed;
  const mayBeRounded = typeof sent === "string" && !local && /\d{16}/.test(sent);
  const canonical = Buffer.from(mayBeRounded ? withExactIntegers(sent) : stringify(values));
  return canonical.length > limits.argumentsBytesMax ? null : { values, canonical };
}

/** A tool's own argument named `cwd` becomes `tool_cwd`, so that it cannot pass for the working directory. */
function withLocalContext(values: JsonObject, { cwd, ignored }: LocalContext): JsonObject {
  const entries = Object.entries(values)
    .filter(([key]) => !ignored.includes(key))
    .map(([key, value]) => [/^(?:tool_)*cwd$/.test(key) ? `tool_${key}` : key, value] as const);
  return { ...Object.fromEntries(entries), cwd };
}

/** RFC 8785 would round an integer past 2^53, and an approval for one 64-bit id would then serve for its neighbours. */
function withExactIntegers(json: string): string {
  const mark = randomBytes(12).toString("base64url");
  const marked: JsonObject = JSON.parse(quoteLongIntegers(json, mark));
  return stringify(marked).replace(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1");
}

function isToken(text: string): boolean {
  return text.startsWith(REFERENCE_PREFIX);
}
