/** Lists the domains that a policy names. */

import { canonicalHost } from "../arguments/host.ts";
import { allConditionsOf } from "./guard.ts";
import type { Policy } from "./schema.ts";

/** Returns every domain in a policy's conditions and `trusted_domains`, in ASCII and sorted. */
export function domainsOf({ exposure_rules, rules, resources = [], trusted_domains = [] }: Policy): string[] {
  const conditions = [...exposure_rules, ...rules, ...resources].flatMap(allConditionsOf);
  const written = conditions.flatMap(({ domain_in = [], domain_not_in = [] }) => [...domain_in, ...domain_not_in]);
  return [...new Set([...written, ...trusted_domains].flatMap((domain) => canonicalHost(domain) ?? []))].sort();
}
