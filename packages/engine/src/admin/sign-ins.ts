/** A sign-in lets a browser act as a key. A person has a key with no secret, so what they do is checked and audited alike. */
import type { BodyOf, NewKey, Outcome, SignIn } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";
import { type Draft, rejected } from "../state/draft.ts";
import { hasLapsed, type TenantState } from "../state/entities.ts";
import { audited } from "./audit.ts";

export function openSignIns(state: TenantState, keyId: string): SignIn[] {
  return keptSignIns(state, keyId).filter(({ atMs, expiresAtMs }) => !hasLapsed(atMs, expiresAtMs, state.atMs));
}

/** Those that are open, or will be if a wrong clock comes back. A sign-out must reach them, and a sign-in keep them. */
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

/** The name and the role that the provider gave last hold for all of the person's sign-ins. */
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
  // With no lifetime of its own, so that an older copy in a snapshot can never outlast a sign-out.
  draft.put(keyId, { kind: "SignIns", keyId, latest });
}
