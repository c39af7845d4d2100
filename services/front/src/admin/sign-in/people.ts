/** What a provider's claims make of a person. */
import { personOf } from "@headgate/engine";
import type { NewKey, SignInTerms } from "@headgate/schemas";
import type { Sealer } from "@headgate/sealing";
import { limits } from "../../limits.ts";
import { type Claims, claimAt, trustedValues } from "./claims.ts";

export type Welcome =
  | { readonly kind: "known"; readonly key: NewKey }
  | { readonly kind: "stranger"; readonly id: string; readonly name: string; readonly reason: string };

function nameIn(claims: Claims, nameClaim: string): string {
  const [given] = trustedValues(claims, nameClaim);
  const name = typeof given === "string" && personOf(given) !== "" ? given.trim() : claims.sub;
  return name.slice(0, limits.nameCharsMax).toWellFormed();
}

function whyNoRole({ name: provider, groupsClaim }: SignInTerms, claims: Claims, name: string): string {
  const given = claimAt(claims, groupsClaim);
  if (given === undefined) return `${provider} sent no '${groupsClaim}' claim for ${name}`;
  if (trustedValues(claims, groupsClaim).length < [given].flat().length)
    return `${provider} does not say that it has verified the '${groupsClaim}' of ${name}`;
  return `${name} is in no group that has a role in Headgate`;
}

export function welcome(sealer: Sealer, terms: SignInTerms, claims: Claims): Welcome {
  const digest = sealer.digest("person", JSON.stringify([terms.issuer, claims.sub]));
  const id = `person_${Buffer.from(digest, "base64url").toString("hex", 0, 12)}`;
  const name = nameIn(claims, terms.nameClaim);
  const groups = trustedValues(claims, terms.groupsClaim);
  const isInAny = (wanted: readonly string[]): boolean => wanted.some((group) => groups.includes(group));
  const scope = isInAny(terms.adminGroups) ? "admin" : isInAny(terms.approverGroups) ? "approver" : null;
  if (scope === null) return { kind: "stranger", id, name, reason: whyNoRole(terms, claims, name) };
  return { kind: "known", key: { id, name, scope, agent: null, digest: "", fromEnvironment: false, isPerson: true } };
}
