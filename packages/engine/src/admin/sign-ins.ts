/**
 * Starts and ends sign-ins, which let a browser act as a key. A person from a provider has a key with no secret, so
 * what they do is checked and audited like any key's actions.
 */
import type { BodyOf, NewKey, Outcome, SignIn } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";
import { type Draft, rejected } from "../state/draft.ts";
import { hasLapsed, type TenantState } from "../state/entities.ts";
import { audited } from "./audit.ts";

/** The sign-ins of a key that are valid now. */
export function openSignIns(state: TenantState, keyId: string): SignIn[] {
  return keptSignIns(state, keyId).filter(({ atMs, expiresAtMs }) => !hasLapsed(atMs, expiresAtMs, state.atMs));
}

/**
 * The sign-ins that are open, or will be once a wrong clock is corrected. A sign-out must end these, and a new sign-in
 * must keep them.
 */
function keptSignIns(state: TenantState, keyId: string): SignIn[] {
  if (state.read("ApiKey", keyId)?.revokedAtMs !== null) return [];
  const provider = state.read("SignInProvider");
  return (state.read("SignIns", keyId)?.latest ?? []).filter(
    ({ expiresAtMs, providerSequence }) =>
      expiresAtMs > state.confirmedMs && (providerSequence === null || providerSequence === provider?.sequence),
  );
}

export function signInKey({ digest, ttlMs }: BodyOf<"KeySignedIn">, draft: Draft): Outcome {
  const { key } = draft;
  if (!key || key.isPerson) return rejected("forbidden", "Signing in needs one of the tenant's keys");
  return addSignIn(key, { digest, providerSequence: null }, ttlMs, draft);
}

/** Signs a person in. The name and the role that the provider gave last apply to all of the person's sign-ins. */
export function signInPerson(
  { key, ttlMs, digest, providerSequence }: BodyOf<"PersonSignedIn">,
  draft: Draft,
): Outcome {
  if (draft.read("SignInProvider")?.sequence !== providerSequence)
    return rejected("conflict", "The sign-in provider has just been changed. Sign in again.");
  const { createdAtMs, sequence } = draft.read("ApiKey", key.id) ?? {
    createdAtMs: draft.atMs,
    sequence: draft.sequence,
  };
  draft.put(key.id, { kind: "ApiKey", key, createdAtMs, revokedAtMs: null, sequence });
  return addSignIn(key, { digest, providerSequence }, ttlMs, draft);
}

export function endSignIns({ keyId, digest }: BodyOf<"SignInsEnded">, draft: Draft): Outcome {
  const open = keptSignIns(draft, keyId);
  const left = open.filter((signIn) => digest !== null && signIn.digest !== digest);
  if (left.length === open.length) return { kind: "NothingChanged" };
  putSignIns(keyId, left, draft);
  return audited(draft, { action: "sign-in.end", target: keyId, detail: draft.read("ApiKey", keyId)?.key.name });
}

export function setSignInProvider({ terms }: BodyOf<"SignInProviderSet">, draft: Draft): Outcome {
  const current = draft.read("SignInProvider");
  if (terms) {
    draft.put("", { kind: "SignInProvider", terms, sequence: draft.sequence });
    const detail = `admins: ${terms.adminGroups.join(", ") || "none"}; approvers: ${terms.approverGroups.join(", ") || "none"}`;
    return audited(draft, { action: "sign-in-provider.set", target: terms.issuer, detail });
  }
  if (!current) return { kind: "NothingChanged" };
  draft.remove("SignInProvider", "");
  return audited(draft, { action: "sign-in-provider.remove", target: current.terms.issuer });
}

function addSignIn(key: NewKey, proof: Omit<SignIn, "atMs" | "expiresAtMs">, ttlMs: number, draft: Draft): Outcome {
  const added = { ...proof, atMs: draft.atMs, expiresAtMs: draft.atMs + ttlMs };
  putSignIns(key.id, [...keptSignIns(draft, key.id), added].slice(-stateLimits.signInsPerKeyMax), draft);
  return audited(draft, { action: "sign-in.start", target: key.id, detail: `${key.name}, as ${key.scope}`, key });
}

function putSignIns(keyId: string, latest: SignIn[], draft: Draft): void {
  // The entity never expires, so that an older copy in a snapshot can never outlast a sign-out.
  draft.put(keyId, { kind: "SignIns", keyId, latest });
}
