import { type CompiledPolicy, compilePolicy, oncePer, type Policy, validateStoredPolicy } from "@headgate/policy";
import type { Call, StateOf, Verdict } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";
import type { TenantState } from "./entities.ts";

export const CURRENT_POLICY = "current";

export type PolicyInForce = {
  /** 0 until the first save. */
  readonly version: number;
  readonly saved: Policy | null;
  /** Null when nothing is judged: no policy, a disabled one, or one with no enabled rule. */
  readonly active: CompiledPolicy | null;
  /** Not empty when this release cannot read the stored document. Every call is then blocked. */
  readonly errors: readonly string[];
};

export const NO_POLICY: PolicyInForce = { version: 0, saved: null, active: null, errors: [] };
const compileOnce = oncePer<StateOf<"PolicyVersion">, PolicyInForce>(compileVersion);

export function policyInForce(state: TenantState): PolicyInForce {
  const stored = state.read("PolicyVersion", CURRENT_POLICY);
  return stored ? compileOnce(stored) : NO_POLICY;
}

/** Null once so many policies have been saved since that it is no longer kept. */
export function policyAt(state: TenantState, version: number): PolicyInForce | null {
  if (version === 0) return NO_POLICY;
  const stored = state.read("PolicyVersion", policySlot(version));
  return stored?.version === version ? compileOnce(stored) : null;
}

export function policySlot(version: number): string {
  return String(version % stateLimits.policyVersionsKept);
}

const shadows = new WeakMap<StateOf<"Shadow">, CompiledPolicy | null>();

/** The policy that is being tried beside the one in force. */
export function shadowPolicy(state: TenantState): CompiledPolicy | null {
  const shadow = state.read("Shadow");
  if (!shadow) return null;
  if (!shadows.has(shadow)) shadows.set(shadow, compileVersion({ version: 0, document: shadow.document }).active);
  return shadows.get(shadow) ?? null;
}

export function compileVersion({
  version,
  document,
}: Pick<StateOf<"PolicyVersion">, "version" | "document">): PolicyInForce {
  if (document === null) return { ...NO_POLICY, version };
  const result = validateStoredPolicy(JSON.parse(document));
  return result.valid ? putInForce(result.policy, version) : { ...NO_POLICY, version, errors: result.errors };
}

export function putInForce(policy: Policy, version: number): PolicyInForce {
  const isActive = policy.enabled && (policy.rules.some((rule) => rule.enabled) || !!policy.unmatched_tools?.action);
  return { version, saved: policy, active: isActive ? compilePolicy(policy) : null, errors: [] };
}

/** With flow control off, reads are remembered as under no policy. */
export function policyFor({ flowControlOff }: Pick<Call, "flowControlOff">, policy: PolicyInForce): PolicyInForce {
  return flowControlOff ? { ...policy, active: null, errors: [] } : policy;
}

export function tenantMode(state: TenantState): Verdict["mode"] {
  return state.read("Tenant")?.mode ?? "enforce";
}
