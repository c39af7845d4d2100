/** Creates the first tenant and its keys when a front starts. */

import type { EventBody } from "@headgate/schemas";
import type { Front } from "../../front.ts";
import { type IssuedKey, issueKey } from "../../http/credentials/api-keys.ts";

type FirstScope = "admin" | "runtime";

/** Where one of the first tenant's keys came from. */
export type FirstKey =
  /** The secret is known only now, because the log stores only its digest. */
  | { readonly kind: "generated"; readonly secret: string }
  | { readonly kind: "given" | "given-but-revoked" | "issued-earlier" };

export type FirstKeys = Readonly<Record<FirstScope, FirstKey>>;

/** Creates the first tenant, or brings its keys in line with the environment. It waits for as long as that takes. */
export async function ensureFirstTenant(front: Front, signal: AbortSignal): Promise<FirstKeys> {
  const { stream, sealer, settings } = front;
  const given = settings.firstTenant;
  const [admin, runtime] = [issueFirstKey(front, "admin"), issueFirstKey(front, "runtime")];
  if (!stream.control.of(given.id).read("Tenant")) {
    const tenant = { name: given.id, keyringId: sealer.keyringId, keys: [admin.key, runtime.key] };
    await submitUntilDecided(front, { kind: "TenantCreated", ...tenant }, signal);
  }
  refuseOtherKeyring(front);
  return { admin: await reconcileKey(front, admin, signal), runtime: await reconcileKey(front, runtime, signal) };
}

function issueFirstKey({ sealer, settings }: Front, scope: FirstScope): IssuedKey {
  return issueKey(sealer, { name: `first ${scope} key`, scope }, settings.firstTenant[scope]);
}

/** Registers a key from the environment, and revokes the one that the environment gave before. */
async function reconcileKey(front: Front, { key, secret }: IssuedKey, signal: AbortSignal): Promise<FirstKey> {
  const { control } = front.stream;
  const known = control.apiKey(key.digest);
  if (!key.fromEnvironment) return known ? { kind: "generated", secret } : { kind: "issued-earlier" };
  if (known?.isRevoked) return { kind: "given-but-revoked" };
  const tenant = front.settings.firstTenant.id;
  if (known && (known.tenant !== tenant || known.key.scope !== key.scope)) {
    throw new Error(
      `the ${key.scope} key in the environment is already tenant ${known.tenant}'s ${known.key.scope} key`,
    );
  }
  if (!known) await submitUntilDecided(front, { kind: "KeyCreated", key }, signal);
  for (const { key: old, revokedAtMs } of control.list(tenant, "ApiKey")) {
    const isReplaced = old.fromEnvironment && old.scope === key.scope && old.id !== key.id && revokedAtMs === null;
    if (isReplaced) await submitUntilDecided(front, { kind: "KeyRevoked", keyId: old.id }, signal);
  }
  return { kind: "given" };
}

/** Refuses to start with another keyring, under which no stored key would match and nothing could be decrypted. */
function refuseOtherKeyring({ stream: { control }, sealer }: Front): void {
  const other = control.tenants.find((id) => control.of(id).read("Tenant")?.keyringId !== sealer.keyringId);
  if (other) throw new Error(`tenant ${other} was stored under another keyring: set HEADGATE_KEYRING_FILE to that one`);
}

/** Submits an event until it is decided. Use it only for events that are harmless to repeat. */
async function submitUntilDecided(
  { stream, settings, logger }: Front,
  body: EventBody,
  signal: AbortSignal,
): Promise<void> {
  for (;;) {
    signal.throwIfAborted();
    const reply = await stream.submit({ tenant: settings.firstTenant.id, keyId: null, traceparent: null }, body);
    if (reply.kind === "decided") return;
    logger.warn("waiting for a decider");
  }
}
