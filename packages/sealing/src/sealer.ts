import { createCipheriv, createDecipheriv, createSecretKey, hkdfSync, type KeyObject, randomBytes } from "node:crypto";
import type { Sealed } from "@headgate/schemas";
import { LRUCache } from "lru-cache";
import { fingerprintWith } from "./fingerprints.ts";
import { hmacWith, type Mac } from "./hmac.ts";
import type { Keyring } from "./keyring.ts";

const TAG_BYTES = 16;

/**
 * Each process seals under its own derived key and counts its nonces. Random nonces under one shared key are safe for
 * only 2^32 messages, which a busy fleet sends in days.
 */
export class Sealer {
  readonly #keyring: Keyring;
  readonly #mac: Mac;
  readonly #salt = randomBytes(16);
  readonly #ownKey: KeyObject;
  readonly #derivedKeys = new LRUCache<string, KeyObject>({ max: 1024 });
  /** Envelopes come in runs from one process, and this spares each building a name to look up. */
  #latest: { readonly keyId: string; readonly salt: Buffer; readonly key: KeyObject } | null = null;
  #nonce = 0;

  constructor(keyring: Keyring) {
    this.#keyring = keyring;
    this.#mac = hmacWith(Buffer.from(keyring.digestKey, "base64url"));
    this.#ownKey = this.#derive(keyring.sealWith, this.#salt);
  }

  /** Tells keyrings apart, and stays the same through rotation. */
  get keyringId(): string {
    return this.digest("keyring", "").slice(0, 12);
  }

  /** The envelope opens for that tenant only. */
  seal(tenant: string, plain: Buffer): Sealed {
    const nonce = ++this.#nonce;
    const cipher = createCipheriv("aes-256-gcm", this.#ownKey, nonceBytes(nonce)).setAAD(Buffer.from(tenant));
    const ciphertext = Buffer.concat([cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
    return { keyId: this.#keyring.sealWith, salt: this.#salt, nonce, ciphertext };
  }

  open(tenant: string, { keyId, salt, nonce, ciphertext }: Sealed): Buffer {
    const options = { authTagLength: TAG_BYTES };
    const decipher = createDecipheriv("aes-256-gcm", this.#openingKey(keyId, salt), nonceBytes(nonce), options);
    decipher.setAAD(Buffer.from(tenant)).setAuthTag(ciphertext.subarray(-TAG_BYTES));
    const plain = decipher.update(ciphertext.subarray(0, -TAG_BYTES));
    // GCM holds no bytes back, so this only checks the tag.
    decipher.final();
    return plain;
  }

  /** A digest that cannot be guessed from its text. Equal texts give different digests for different purposes. */
  digest(purpose: string, text: string | Buffer): string {
    return this.#mac(`${purpose}\0`, text);
  }

  /** Each scope, such as a session, has its own, so that the log does not show which words two of them share. */
  fingerprintKey(tenant: string, scope: string): string {
    return this.digest(`fingerprints ${tenant}`, scope);
  }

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

function nonceBytes(nonce: number): Buffer {
  const bytes = Buffer.alloc(12);
  bytes.writeUIntBE(nonce, 6, 6);
  return bytes;
}
