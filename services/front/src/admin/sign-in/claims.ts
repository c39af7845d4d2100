/** Reading what a provider says about a person, and telling which of it the provider has verified. */
import { z } from "zod";

type ClaimSet = Readonly<Record<string, unknown>>;

/** The ID token's claims come first, then the userinfo answer if it was asked for. They are never merged. */
export type Claims = { readonly sub: string; readonly sets: readonly ClaimSet[] };

/** A claim that holds an email address or a phone number, also under a path or a namespace. */
const CONTACT_CLAIM = /(^|[./:_-])(e?-?mails?|email_?address(es)?|phone(_?number)?s?|mobile(_?phone)?)$/i;

const members = z.record(z.string(), z.unknown());

/** Some claims are URLs, with dots in their names, and others lie inside an object, as `realm_access.roles` does. */
function claimIn(set: ClaimSet, name: string): unknown {
  return set[name] ?? name.split(".").reduce<unknown>((value, step) => members.safeParse(value).data?.[step], set);
}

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

/** The flags that speak of this value. A flag speaks only of the address in its own set of claims. */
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
