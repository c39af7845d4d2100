/** Reads a tenant's policies and its mode from the state. Each stored policy is compiled once. */

import { type CompiledPolicy, compileVersion, memoize, NO_POLICY, type PolicyInForce } from "@headgate/policy";
import type { StateOf, Verdict } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";
import type { TenantState } from "./entities.ts";

/** The id of the `PolicyVersion` entity that has the latest save. */
export const CURRENT_POLICY = "current";

const compileOnce = memoize<StateOf<"PolicyVersion">, PolicyInForce>(compileVersion);
const compileShadowOnce = memoize(({ document }: StateOf<"Shadow">) => compileVersion({ version: 0, document }));

/** The tenant's current policy. */
export function policyInForce(state: TenantState): PolicyInForce {
  const stored = state.read("PolicyVersion", CURRENT_POLICY);
  return stored ? compileOnce(stored) : NO_POLICY;
}

/** One version of the policy. Null once so many have been saved since that it is no longer kept. */
export function policyAt(state: TenantState, version: number): PolicyInForce | null {
  if (version === 0) return NO_POLICY;
  const stored = state.read("PolicyVersion", policySlot(version));
  return stored?.version === version ? compileOnce(stored) : null;
}

/** The id of the entity that keeps a version. The ids form a ring, so a new version replaces the oldest. */
export function policySlot(version: number): string {
  return String(version % stateLimits.policyVersionsKept);
}

/** The policy that is being tried beside the one in force. */
export function shadowPolicy(state: TenantState): CompiledPolicy | null {
  const shadow = state.read("Shadow");
  return shadow ? compileShadowOnce(shadow).active : null;
}

/** Whether the tenant enforces its verdicts, or only monitors. */
export function tenantMode(state: TenantState): Verdict["mode"] {
  return state.read("Tenant")?.mode ?? "enforce";
}
