/** Doctor's check of the tenants' policies. */

import { policyInForce } from "@headgate/engine/state";
import type { LogReader } from "@headgate/log";
import { listTypos } from "@headgate/policy";
import type { Registry } from "@headgate/schemas";
import { readControlState, tenantsIn } from "../storage/control-state.ts";
import { type Finding, orOk, warn } from "./finding.ts";

/** Release 0.1.0 stored this in every policy that gave no `session_ttl_seconds`. */
const OLD_SESSION_SECONDS = 3600;

/**
 * Warns of each policy in force that lets a forbidden call pass: in an outage, after an idle hour, or because of a
 * typo.
 */
export async function checkPolicies(log: LogReader, registry: Registry | undefined): Promise<Finding[]> {
  const findings = tenantsIn(await readControlState(log, registry)).flatMap(({ tenant, state }) => {
    const { saved, active } = policyInForce(state);
    if (!saved || !active) return [];
    const typos = listTypos(saved);
    const edit = (field?: string): string => {
      const changes = [...(field ? [`remove ${field}`] : []), ...(typos.length > 0 ? ["fix every typo"] : [])];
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
    for (const typo of typos) found.push(warn("policies", `tenant ${tenant}'s policy has a typo: ${typo}`, edit()));
    return found;
  });
  const allWell = "no enforcing policy fails open, and none has a typo or the old session_ttl_seconds";
  return orOk(findings, "policies", allWell);
}
