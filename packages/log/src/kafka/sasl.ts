/** Logs a connection in with SASL, using kafkajs's mechanisms, and renews the login before it expires. */

/// <reference path="./kafkajs.d.ts" />
import { setImmediate as nextTurn } from "node:timers/promises";
import plain from "kafkajs/src/broker/saslAuthenticator/plain.js";
import scram256 from "kafkajs/src/broker/saslAuthenticator/scram256.js";
import scram512 from "kafkajs/src/broker/saslAuthenticator/scram512.js";
import type { KafkajsLogger } from "kafkajs/src/network/connection.js";
import type { Exchange } from "kafkajs/src/protocol/requests/index.js";
import { api, checkCode, ErrorCode } from "./protocol.ts";

/** The mechanisms that Headgate can log in with. */
export const SASL_MECHANISMS = ["plain", "scram-sha-256", "scram-sha-512"] as const;

export type Sasl = {
  readonly mechanism: (typeof SASL_MECHANISMS)[number];
  readonly username: string;
  readonly password: string;
};

const AUTHENTICATORS = { plain, "scram-sha-256": scram256, "scram-sha-512": scram512 };
/**
 * The share of a login's lifetime after which it is renewed. The rest is a margin for requests that were sent in time,
 * and are still queued at the broker.
 */
const RENEW_AT_LIFETIME_SHARE = 0.75;

/** What a login needs of its connection. */
export type SaslTransport = {
  send<Response>(exchange: Exchange<Response>): Promise<Response>;
  close(reason: string): void;
  readonly logger: KafkajsLogger;
};

/**
 * One connection's login. If the broker limits its lifetime, it is renewed on the same connection, so that requests
 * keep their order.
 */
export class SaslSession {
  readonly #sasl: Sasl;
  readonly #transport: SaslTransport;
  #login: Promise<void> = Promise.resolve();
  #renewAtMs = 0;

  constructor(sasl: Sasl, transport: SaslTransport) {
    this.#sasl = sasl;
    this.#transport = transport;
  }

  /** Logs in if that is due, and resolves once a request may be sent. A failed login closes the connection. */
  ensureLoggedIn(): Promise<void> {
    if (performance.now() >= this.#renewAtMs) {
      this.#renewAtMs = Number.POSITIVE_INFINITY;
      this.#login = this.#logIn().catch((error: Error) => {
        this.#transport.close(error.message);
        throw error;
      });
    }
    return this.#login;
  }

  async #logIn(): Promise<void> {
    // A broker hangs up if any other request arrives during a login. Wait a turn, since an earlier request may still be
    // being encoded.
    await nextTurn();
    const startedAtMs = performance.now();
    const { send, logger } = this.#transport;
    await this.#agreeOnMechanism();
    let lifetimeMs = 0;
    await AUTHENTICATORS[this.#sasl.mechanism](this.#sasl)({
      logger,
      async saslAuthenticate({ request, response }) {
        const answer = await send(api.saslAuthenticate({ authBytes: await request.encode() }));
        lifetimeMs = Number(answer.sessionLifetimeMs);
        return response.parse(await response.decode(answer.authBytes));
      },
    }).authenticate();
    if (lifetimeMs > 0) this.#renewAtMs = startedAtMs + RENEW_AT_LIFETIME_SHARE * lifetimeMs;
  }

  async #agreeOnMechanism(): Promise<void> {
    const mechanism = this.#sasl.mechanism.toUpperCase();
    const { errorCode, enabledMechanisms } = await this.#transport.send(api.saslHandshake({ mechanism }));
    if (errorCode === ErrorCode.illegalSaslState) throw new Error("this port takes no SASL");
    if (errorCode === ErrorCode.unsupportedSaslMechanism) {
      throw new Error(`this port takes SASL ${enabledMechanisms.join(" or ")}, and not ${mechanism}`);
    }
    checkCode(errorCode);
  }
}
