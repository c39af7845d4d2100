/** The opaque cursors that clients get for paging through the audit and for continuing a verification. */

import type { Sealer } from "@headgate/sealing";

const TAG_CHARS = 22;

/**
 * Encodes a value as a cursor, and decodes it again. A keyed tag binds the cursor to one purpose, tenant and keyring.
 */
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

  /** Returns the cursor's value, or null if `write` did not make the cursor for this tenant. */
  read(tenant: string, cursor: string): Value | null {
    const body = cursor.slice(0, -TAG_CHARS);
    // Compare digests of the two, so that the time taken reveals nothing about the correct tag.
    if (this.#tag(tenant, cursor) !== this.#tag(tenant, body + this.#tag(tenant, body))) return null;
    return JSON.parse(Buffer.from(body, "base64url").toString());
  }

  #tag(tenant: string, body: string): string {
    return this.#sealer.digest(this.#purpose, `${tenant}\0${body}`).slice(0, TAG_CHARS);
  }
}

/** The answer to a query whose cursor is not valid. */
export const BAD_CURSOR = {
  kind: "AuditRefused",
  reason: "invalid",
  message: "The cursor is not one that this route gave this tenant",
} as const;
