import { parseEntityKey, policyInForce, TenantState } from "@headgate/engine";
import type { LogReader } from "@headgate/log";
import { listSlips } from "@headgate/policy";
import type { Registry } from "@headgate/schemas";
import { readControl } from "./control.ts";
import { type Finding, orOk, warn } from "./finding.ts";

/** Release 0.1.0 stored this in every policy that gave no `session_ttl_seconds`. */
const OLD_SESSION_SECONDS = 3600;

/** Points out the policies in force that let a forbidden call pass in an outage, after an idle hour, or through a typing slip. */
export async function checkPolicies(log: LogReader, registry: Registry | undefined): Promise<Finding[]> {
  const entities = await readControl(log, registry);
  const tenants = [...entities].flatMap(([key, { state }]) =>
    state.kind === "Tenant" ? [parseEntityKey(key).tenant] : [],
  );
  const findings = tenants.toSorted().flatMap((tenant) => {
    const state = new TenantState((key) => entities.get(key), tenant, Date.now());
    const { saved, active } = policyInForce(state);
    if (!saved || !active) return [];
    const slips = listSlips(saved);
    const edit = (field?: string): string => {
      const changes = [...(field ? [`remove ${field}`] : []), ...(slips.length > 0 ? ["mend every typing slip"] : [])];
      return `With an admin key of ${tenant}: headgate policy get > policy.json, ${changes.join(" and ")}, then headgate policy put policy.json`;
    };
    const found: Finding[] = [];
    if (!saved.fail_closed && saved.mode === "enforce" && state.read("Tenant")?.mode !== "monitor") {
      const harm = `tenant ${tenant}'s policy fails open: in an outage, calls that it forbids are allowed`;
      found.push(warn("policies", harm, edit("fail_closed")));
    }
    if (saved.session_ttl_seconds === OLD_SESSION_SECONDS) {
      const harm = `tenant ${tenant}'s policy has session_ttl_seconds 3600, the old default: a session that is idle for an hour reads as clean`;
      found.push(warn("policies", harm, edit("session_ttl_seconds")));
    }
    for (const slip of slips)
      found.push(warn("policies", `tenant ${tenant}'s policy has a typing slip: ${slip}`, edit()));
    return found;
  });
  return orOk(
    findings,
    "policies",
    "no enforcing policy fails open, and none has a typing slip or the old session_ttl_seconds",
  );
}
