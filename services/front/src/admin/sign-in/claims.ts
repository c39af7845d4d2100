/** Reads an OpenID provider's claims about a person, tells which are verified, and derives a name and a role. */

import { personOf } from "@headgate/engine/state";
import type { NewKey, SignInTerms } from "@headgate/schemas";
import type { Sealer } from "@headgate/sealing";
import { z } from "zod";
import { limits } from "../../limits.ts";

type ClaimSet = Readonly<Record<string, unknown>>;

/** The ID token's claims come first, then the userinfo answer if it was asked for. They are never merged. */
export type Claims = { readonly sub: string; readonly sets: readonly ClaimSet[] };

/** A claim that holds an email address or a phone number, also under a path or a namespace. */
const CONTACT_CLAIM = /(^|[./:_-])(e?-?mails?|email_?address(es)?|phone(_?number)?s?|mobile(_?phone)?)$/i;

const members = z.record(z.string(), z.unknown());

/**
 * Reads a claim from one set. Some claims are URLs, with dots in their names, and others are nested, as
 * `realm_access.roles` is.
 */
function claimIn(set: ClaimSet, name: string): unknown {
  return set[name] ?? name.split(".").reduce<unknown>((value, step) => members.safeParse(value).data?.[step], set);
}

/** Returns a claim from the first set that has it, whether or not it is verified. */
export function claimAt({ sets }: Claims, name: string): unknown {
  return sets.map((set) => claimIn(set, name)).find((value) => value !== undefined && value !== null);
}

/**
 * The claim's values, without those that people could have typed in for themselves. An address or a number counts only
 * if the provider says that it is verified. A value of any other claim counts unless the provider says that it is not,
 * which catches a `preferred_username` or a `name` that was copied from an unverified address.
 */
export function trustedValues(claims: Claims, name: string): unknown[] {
  return [claimAt(claims, name) ?? []].flat().filter((value) => {
    const flags = verificationsOf(claims, name, value);
    // Some providers, such as Cognito, send the flag as a string.
    const isVerified = flags.every((flag) => flag === true || String(flag).toLowerCase() === "true");
    return isVerified && (flags.length > 0 || !CONTACT_CLAIM.test(name));
  });
}

/**
 * Returns the verification flags that apply to this value. A flag applies only to the address in its own set of claims.
 */
function verificationsOf({ sets }: Claims, name: string, value: unknown): unknown[] {
  const pairs = [
    ["email", "email_verified"],
    // Microsoft Entra ID has no `email_verified`, and can be set to send this instead.
    ["email", "xms_edov"],
    ["phone_number", "phone_number_verified"],
    [name, `${name}_verified`],
  ] as const;
  const isSame = (other: unknown): boolean =>
    typeof other === "string" && typeof value === "string" && other.trim().toLowerCase() === value.trim().toLowerCase();
  return sets.flatMap((set) =>
    pairs.flatMap(([claim, flag]) =>
      [claimIn(set, claim)].flat().some(isSame) ? [claimIn(set, flag) ?? []].flat() : [],
    ),
  );
}

/** A person who has a role, with the key that represents them, or a person who has none, with the reason. */
export type Person =
  | { readonly kind: "has-role"; readonly key: NewKey }
  | { readonly kind: "no-role"; readonly id: string; readonly name: string; readonly reason: string };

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

/** Derives a person's id, name and role from the provider's claims. */
export function identifyPerson(sealer: Sealer, terms: SignInTerms, claims: Claims): Person {
  const digest = sealer.digest("person", JSON.stringify([terms.issuer, claims.sub]));
  const id = `person_${Buffer.from(digest, "base64url").toString("hex", 0, 12)}`;
  const name = nameIn(claims, terms.nameClaim);
  const groups = trustedValues(claims, terms.groupsClaim);
  const isInAny = (wanted: readonly string[]): boolean => wanted.some((group) => groups.includes(group));
  const scope = isInAny(terms.adminGroups) ? "admin" : isInAny(terms.approverGroups) ? "approver" : null;
  if (scope === null) return { kind: "no-role", id, name, reason: whyNoRole(terms, claims, name) };
  return {
    kind: "has-role",
    key: { id, name, scope, agent: null, digest: "", fromEnvironment: false, isPerson: true },
  };
}
