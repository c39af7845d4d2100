/** Signs tokens, and rotates the signing key. */

import { clock } from "@headgate/clock";
import type { BodyOf, SigningKey } from "@headgate/schemas";
import { type CryptoKey, calculateJwkThumbprint, exportJWK, generateKeyPair, SignJWT } from "jose";
import { ALGORITHM, ISSUER, type Kind } from "./kinds.ts";

/**
 * How long a public key is kept. It is far longer than any token lives, so that a late token is reported as expired and
 * not as forged.
 */
const KEPT_AFTER_USE_MS = 86_400_000;

export type SignerOptions = {
  readonly purpose: SigningKey["purpose"];
  readonly rotationMs: number;
  /** Resolves once the event has been decided, and so every front can find the key. */
  readonly publish: (event: BodyOf<"SigningKeyPublished">) => Promise<void>;
};

type Key = { readonly id: string; readonly secret: CryptoKey };

/**
 * Signs with a key that it generates and keeps only in memory. Tokens are short-lived, so losing the key loses nothing.
 */
export class Signer {
  readonly #options: SignerOptions;
  #key: Promise<Key> | null = null;
  #madeAtMs = 0;

  constructor(options: SignerOptions) {
    this.#options = options;
  }

  /** Resolves once a key that is not due for rotation has been published. */
  async prepare(): Promise<void> {
    await this.#current();
  }

  async sign<Claims extends object>({ type }: Kind<Claims>, claims: NoInfer<Claims>): Promise<string> {
    const { id, secret } = await this.#current();
    const token = new SignJWT({ ...claims, iss: ISSUER }).setIssuedAt(Math.floor(clock.nowMs() / 1000));
    return token.setProtectedHeader({ alg: ALGORITHM, typ: type, kid: id }).sign(secret);
  }

  #current(): Promise<Key> {
    // A key that was made while the clock was ahead is replaced too, or it would stay in use for that much longer.
    const nowMs = clock.nowMs();
    if (this.#key && Math.abs(nowMs - this.#madeAtMs) < this.#options.rotationMs) return this.#key;
    const key = this.#make();
    [this.#key, this.#madeAtMs] = [key, nowMs];
    key.catch(() => {
      if (this.#key === key) this.#key = null;
    });
    return key;
  }

  async #make(): Promise<Key> {
    const { purpose, rotationMs, publish } = this.#options;
    const { publicKey, privateKey } = await generateKeyPair(ALGORITHM);
    const jwk = await exportJWK(publicKey);
    const key = { id: `${purpose}-${await calculateJwkThumbprint(jwk)}`, purpose, x: jwk.x ?? "" };
    await publish({ kind: "SigningKeyPublished", key, keptMs: rotationMs + KEPT_AFTER_USE_MS });
    return { id: key.id, secret: privateKey };
  }
}
