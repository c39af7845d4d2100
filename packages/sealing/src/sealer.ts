/** Encrypts values and computes keyed digests with the keys of a keyring. */

import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  createSecretKey,
  hash,
  hkdfSync,
  type KeyObject,
  randomBytes,
} from "node:crypto";
import type { Sealed } from "@headgate/schemas";
import { LRUCache } from "lru-cache";
import type { Keyring } from "./keyring.ts";

const TAG_BYTES = 16;
/** A fingerprint has 48 bits, which a number holds exactly. */
const FINGERPRINT_HEX_DIGITS = 12;

/**
 * Seals and opens values with AES-256-GCM, and computes keyed digests. Each process seals under its own derived key and
 * counts its nonces. Random nonces under one shared key are safe for only 2^32 messages, which a busy fleet sends in
 * days.
 */
export class Sealer {
  readonly #keyring: Keyring;
  readonly #digestKey: KeyObject;
  readonly #salt = randomBytes(16);
  readonly #ownKey: KeyObject;
  readonly #derivedKeys = new LRUCache<string, KeyObject>({ max: 1024 });
  /** The key that was used last. Sealed values come in runs from one process, so this saves most cache look-ups. */
  #latest: { readonly keyId: string; readonly salt: Buffer; readonly key: KeyObject } | null = null;
  #nonce = 0;

  constructor(keyring: Keyring) {
    this.#keyring = keyring;
    this.#digestKey = createSecretKey(Buffer.from(keyring.digestKey, "base64url"));
    this.#ownKey = this.#derive(keyring.sealWith, this.#salt);
  }

  /** An id that tells keyrings apart. It stays the same when sealing keys are rotated. */
  get keyringId(): string {
    return this.digest("keyring", "").slice(0, 12);
  }

  /** Encrypts a value so that it opens only for the given tenant. */
  seal(tenant: string, plain: Buffer): Sealed {
    const nonce = ++this.#nonce;
    const cipher = createCipheriv("aes-256-gcm", this.#ownKey, nonceBytes(nonce)).setAAD(Buffer.from(tenant));
    const ciphertext = Buffer.concat([cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
    return { keyId: this.#keyring.sealWith, salt: this.#salt, nonce, ciphertext };
  }

  /** Decrypts a value. It throws if the value was altered or is another tenant's, or if the keyring lacks its key. */
  open(tenant: string, { keyId, salt, nonce, ciphertext }: Sealed): Buffer {
    const options = { authTagLength: TAG_BYTES };
    const decipher = createDecipheriv("aes-256-gcm", this.#openingKey(keyId, salt), nonceBytes(nonce), options);
    decipher.setAAD(Buffer.from(tenant)).setAuthTag(ciphertext.subarray(-TAG_BYTES));
    const plain = decipher.update(ciphertext.subarray(0, -TAG_BYTES));
    // GCM buffers no bytes, so this only checks the tag.
    decipher.final();
    return plain;
  }

  /**
   * Computes an HMAC-SHA-256, so a guess at the text cannot be checked without the keyring. The same text gives a
   * different digest for each purpose.
   */
  digest(purpose: string, text: string | Buffer): string {
    return createHmac("sha256", this.#digestKey).update(`${purpose}\0`).update(text).digest("base64url");
  }

  /**
   * The key for the fingerprints of one scope, such as a session. Each scope has its own, so that the log does not show
   * which words two scopes share.
   */
  fingerprintKey(tenant: string, scope: string): string {
    return this.digest(`fingerprints ${tenant}`, scope);
  }

  /** Makes the function that fingerprints terms in one scope. */
  fingerprint(tenant: string, scope: string): (term: string) => number {
    return fingerprintWith(this.fingerprintKey(tenant, scope));
  }

  #openingKey(keyId: string, salt: Buffer): KeyObject {
    if (this.#latest?.keyId !== keyId || !this.#latest.salt.equals(salt))
      this.#latest = { keyId, salt: Buffer.from(salt), key: this.#derive(keyId, salt) };
    return this.#latest.key;
  }

  #derive(keyId: string, salt: Buffer): KeyObject {
    const name = `${keyId}:${salt.toString("base64")}`;
    const known = this.#derivedKeys.get(name);
    if (known) return known;
    const secret = this.#keyring.sealingKeys[keyId];
    if (typeof secret !== "string") throw new Error(`the keyring has no sealing key '${keyId}'`);
    const key = createSecretKey(Buffer.from(hkdfSync("sha256", Buffer.from(secret, "base64url"), salt, "seal", 32)));
    this.#derivedKeys.set(name, key);
    return key;
  }
}

/**
 * Makes the function that fingerprints terms under a key from `Sealer.fingerprintKey`. It hashes the key and the term
 * together, because a text has thousands of terms and an HMAC costs several times as much as one hash. That is as safe
 * as an HMAC here: the key has a fixed length, and a truncated digest cannot be extended.
 */
export function fingerprintWith(key: string): (term: string) => number {
  return (term) => Number.parseInt(hash("sha256", key + term, "hex").slice(0, FINGERPRINT_HEX_DIGITS), 16);
}

function nonceBytes(nonce: number): Buffer {
  const bytes = Buffer.alloc(12);
  bytes.writeUIntBE(nonce, 6, 6);
  return bytes;
}
