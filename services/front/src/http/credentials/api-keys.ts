/** Makes API keys. The log stores only a keyed digest of each secret. */

import { randomBytes } from "node:crypto";
import type { KeyScope, NewKey } from "@headgate/schemas";
import type { Sealer } from "@headgate/sealing";

/** A new key, with the secret that is shown once. */
export type IssuedKey = { readonly secret: string; readonly key: NewKey };

export function digestOfKey(sealer: Sealer, secret: string): string {
  return sealer.digest("api key", secret);
}

/** Makes a key. `given` is a secret from the environment. Without one, a random secret is made. */
export function issueKey(
  sealer: Sealer,
  { name, scope, agent = null }: { name: string; scope: KeyScope; agent?: string | null },
  given?: string,
): IssuedKey {
  const secret = given ?? `hg_${scope}_${randomBytes(24).toString("base64url")}`;
  const digest = digestOfKey(sealer, secret);
  const id = `key_${Buffer.from(digest, "base64url").toString("hex", 0, 8)}`;
  return { secret, key: { id, name, scope, agent, digest, fromEnvironment: given !== undefined, isPerson: false } };
}
