import type { Sealer } from "@headgate/sealing";

const TAG_CHARS = 22;

/** Hands a value to a client and takes it back. A keyed tag binds it to one purpose, tenant and keyring. */
export class Cursors<Value> {
  readonly #sealer: Sealer;
  readonly #purpose: string;

  constructor(sealer: Sealer, purpose: string) {
    this.#sealer = sealer;
    this.#purpose = `audit cursor: ${purpose}`;
  }

  write(tenant: string, value: Value): string {
    const body = Buffer.from(JSON.stringify(value)).toString("base64url");
    return body + this.#tag(tenant, body);
  }

  /** Null if `write` did not make it. */
  read(tenant: string, cursor: string): Value | null {
    const body = cursor.slice(0, -TAG_CHARS);
    // Compared as digests, so that the time it takes tells nothing of the right tag.
    if (this.#tag(tenant, cursor) !== this.#tag(tenant, body + this.#tag(tenant, body))) return null;
    return JSON.parse(Buffer.from(body, "base64url").toString());
  }

  #tag(tenant: string, body: string): string {
    return this.#sealer.digest(this.#purpose, `${tenant}\0${body}`).slice(0, TAG_CHARS);
  }
}

export const BAD_CURSOR = {
  kind: "AuditRefused",
  reason: "invalid",
  message: "The cursor is not one that this route gave this tenant",
} as const;
