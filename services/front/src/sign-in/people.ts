/** What a provider's claims make of a person. */
import { personOf } from "@headgate/engine";
import type { NewKey, SignInTerms } from "@headgate/schemas";
import type { Sealer } from "@headgate/sealing";
import { z } from "zod";
import { limits } from "../limits.ts";

export type Claims = { readonly sub: string; readonly [claim: string]: unknown };

export type Welcome =
  | { readonly kind: "known"; readonly key: NewKey }
  | { readonly kind: "stranger"; readonly id: string; readonly name: string; readonly reason: string };

const members = z.record(z.string(), z.unknown());

/** Some claims are URLs, with dots in their names, and others lie inside an object, as `realm_access.roles` does. */
export function claimAt(claims: Claims, name: string): unknown {
  return (
    claims[name] ?? name.split(".").reduce<unknown>((value, step) => members.safeParse(value).data?.[step], claims)
  );
}

function nameIn(claims: Claims, nameClaim: string): string {
  const given = claimAt(claims, nameClaim);
  const isUnproven = nameClaim === "email" && String(claims.email_verified) === "false";
  const name = typeof given === "string" && personOf(given) !== "" && !isUnproven ? given.trim() : claims.sub;
  return name.slice(0, limits.nameCharsMax).toWellFormed();
}

export function welcome(sealer: Sealer, terms: SignInTerms, claims: Claims): Welcome {
  const digest = sealer.digest("person", JSON.stringify([terms.issuer, claims.sub]));
  const id = `person_${Buffer.from(digest, "base64url").toString("hex", 0, 12)}`;
  const name = nameIn(claims, terms.nameClaim);
  const given = claimAt(claims, terms.groupsClaim);
  const groups: unknown[] = [given].flat();
  const isInAny = (wanted: readonly string[]): boolean => wanted.some((group) => groups.includes(group));
  const scope = isInAny(terms.adminGroups) ? "admin" : isInAny(terms.approverGroups) ? "approver" : null;
  if (scope === null) {
    const reason =
      given === undefined
        ? `${terms.name} sent no '${terms.groupsClaim}' claim for ${name}`
        : `${name} is in no group that has a role in Headgate`;
    return { kind: "stranger", id, name, reason };
  }
  return { kind: "known", key: { id, name, scope, agent: null, digest: "", fromEnvironment: false, isPerson: true } };
}
