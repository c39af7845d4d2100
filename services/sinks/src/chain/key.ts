import { createPrivateKey, createPublicKey, hkdfSync, type KeyObject, sign, verify } from "node:crypto";
import type { SignedCheckpoint } from "@headgate/schemas";
import type { Keyring } from "@headgate/sealing";

const PURPOSE = "headgate audit checkpoint 1";
const KEY_BYTES = 32;
/** What RFC 8410 puts before an Ed25519 key's own bytes. Node takes a bare key in no other way. */
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");
const SPKI_PREFIX = Buffer.from("302a300506032b6570032100", "hex");

type Statement = Omit<SignedCheckpoint, "signature">;

/** docs/audit.md gives auditors the same recipe. Only the tenant is free text, and it comes last. */
function bytesOf({ tenant, sequence, offset, hash, signedAtMs, afterSequence, isCatchUp }: Statement): Buffer {
  const lines = [PURPOSE, sequence, offset, hash.toString("hex"), signedAtMs, afterSequence, isCatchUp, tenant];
  return Buffer.from(lines.join("\n"));
}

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

/** It comes from the one secret that never rotates, so it is stored nowhere and its public half can be pinned. */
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
