/** A policy together with its version. An assessment counts only under the version that it was made with. */

import type { Call } from "@headgate/schemas";
import { type CompiledPolicy, compilePolicy } from "../language/compile.ts";
import type { Policy } from "../language/schema.ts";
import { validateStoredPolicy } from "../language/validate.ts";

/** One version of a tenant's policy, ready to judge calls. */
export type PolicyInForce = {
  /** The version is 0 until the first save. */
  readonly version: number;
  readonly saved: Policy | null;
  /** Null when nothing is judged: there is no policy, it is disabled, or it has no enabled rule. */
  readonly active: CompiledPolicy | null;
  /** Why this release cannot read the stored document. If there are errors, every call is blocked. */
  readonly errors: readonly string[];
};

/** The policies that judge a call. `pinned` is the policy of the call's mandate, where that is not today's. */
export type CallPolicies = { readonly policy: PolicyInForce; readonly pinned: PolicyInForce | null };

/** What is in force until a tenant saves its first policy. */
export const NO_POLICY: PolicyInForce = { version: 0, saved: null, active: null, errors: [] };

/** Validates and compiles a stored version. A null document records that the policy was deleted. */
export function compileVersion(stored: { readonly version: number; readonly document: string | null }): PolicyInForce {
  const { version, document } = stored;
  if (document === null) return { ...NO_POLICY, version };
  const result = validateStoredPolicy(JSON.parse(document));
  return result.valid ? putInForce(result.policy, version) : { ...NO_POLICY, version, errors: result.errors };
}

/** Compiles a valid policy as the given version. */
export function putInForce(policy: Policy, version: number): PolicyInForce {
  const isActive = policy.enabled && (policy.rules.some((rule) => rule.enabled) || !!policy.unmatched_tools?.action);
  return { version, saved: policy, active: isActive ? compilePolicy(policy) : null, errors: [] };
}

/** The policy as it applies to one call. With flow control off, reads are remembered as if there were no policy. */
export function policyFor({ flowControlOff }: Pick<Call, "flowControlOff">, policy: PolicyInForce): PolicyInForce {
  return flowControlOff ? { ...policy, active: null, errors: [] } : policy;
}
