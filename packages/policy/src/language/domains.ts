import { canonicalHost } from "../arguments/host.ts";
import { allConditionsOf } from "./guard.ts";
import type { Policy } from "./schema.ts";

/** Every domain that a policy names, in ASCII and in order. */
export function domainsOf({ exposure_rules, rules, resources = [], trusted_domains = [] }: Policy): string[] {
  const conditions = [...exposure_rules, ...rules, ...resources].flatMap(allConditionsOf);
  const written = conditions.flatMap(({ domain_in = [], domain_not_in = [] }) => [...domain_in, ...domain_not_in]);
  return [...new Set([...written, ...trusted_domains].flatMap((domain) => canonicalHost(domain) ?? []))].sort();
}
