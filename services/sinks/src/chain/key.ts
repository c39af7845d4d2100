/** The Ed25519 keys that sign and verify the audit's checkpoints. */

import { createPrivateKey, createPublicKey, hkdfSync, type KeyObject, sign, verify } from "node:crypto";
import type { SignedCheckpoint } from "@headgate/schemas";
import type { Keyring } from "@headgate/sealing";

const PURPOSE = "headgate audit checkpoint 1";
const KEY_BYTES = 32;
/** The DER prefixes of an Ed25519 key, from RFC 8410. Node cannot import the raw bytes without them. */
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");
const SPKI_PREFIX = Buffer.from("302a300506032b6570032100", "hex");

type Statement = Omit<SignedCheckpoint, "signature">;

/**
 * The bytes that are signed, as docs/audit.md describes them to auditors. The tenant is the only free text, so it comes
 * last.
 */
function bytesOf({ tenant, sequence, offset, hash, signedAtMs, afterSequence, isCatchUp }: Statement): Buffer {
  const lines = [PURPOSE, sequence, offset, hash.toString("hex"), signedAtMs, afterSequence, isCatchUp, tenant];
  return Buffer.from(lines.join("\n"));
}

/** Verifies checkpoints. `bytes` is the raw 32-byte key. */
export class PublicKey {
  readonly bytes: Buffer;
  readonly #key: KeyObject;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.#key = createPublicKey({ key: Buffer.concat([SPKI_PREFIX, bytes]), format: "der", type: "spki" });
  }

  hasSigned(tenant: string, checkpoint: SignedCheckpoint): boolean {
    return checkpoint.tenant === tenant && verify(null, bytesOf(checkpoint), this.#key, checkpoint.signature);
  }
}

/**
 * Signs checkpoints. The key is derived from the one secret that never rotates, so it is not stored anywhere and
 * auditors can pin its public half.
 */
export class SigningKey {
  readonly publicKey: PublicKey;
  readonly #key: KeyObject;

  constructor({ digestKey }: Pick<Keyring, "digestKey">) {
    const seed = Buffer.from(hkdfSync("sha256", Buffer.from(digestKey, "base64url"), "", PURPOSE, KEY_BYTES));
    this.#key = createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, seed]), format: "der", type: "pkcs8" });
    const spki = createPublicKey(this.#key).export({ format: "der", type: "spki" });
    this.publicKey = new PublicKey(spki.subarray(SPKI_PREFIX.length));
  }

  sign(statement: Statement): SignedCheckpoint {
    return { ...statement, signature: sign(null, bytesOf(statement), this.#key) };
  }
}
