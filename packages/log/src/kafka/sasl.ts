/// <reference path="./kafkajs.d.ts" />
import { setImmediate as nextTurn } from "node:timers/promises";
import plain from "kafkajs/src/broker/saslAuthenticator/plain.js";
import scram256 from "kafkajs/src/broker/saslAuthenticator/scram256.js";
import scram512 from "kafkajs/src/broker/saslAuthenticator/scram512.js";
import type { KafkajsLogger } from "kafkajs/src/network/connection.js";
import protocol, { type Exchange } from "kafkajs/src/protocol/requests/index.js";
import { checkCode } from "./protocol.ts";

export const SASL_MECHANISMS = ["plain", "scram-sha-256", "scram-sha-512"] as const;

export type Sasl = {
  readonly mechanism: (typeof SASL_MECHANISMS)[number];
  readonly username: string;
  readonly password: string;
};

const AUTHENTICATORS = { plain, "scram-sha-256": scram256, "scram-sha-512": scram512 };
const UNSUPPORTED_MECHANISM = 33;
const ILLEGAL_SASL_STATE = 34;
/** The rest is for requests that were sent in time, and wait their turn at the broker. */
const LIFETIME_USED = 0.75;

const handshake = protocol.requests.SaslHandshake.protocol({ version: 1 });
const authenticate = protocol.requests.SaslAuthenticate.protocol({ version: 1 });

export type Wire = {
  send<Response>(exchange: Exchange<Response>): Promise<Response>;
  close(reason: string): void;
  readonly logger: KafkajsLogger;
};

/** A connection's login. Where the broker limits its life, it is renewed in place, so requests keep their order. */
export class SaslSession {
  readonly #sasl: Sasl;
  readonly #wire: Wire;
  #login: Promise<void> = Promise.resolve();
  #renewAtMs = 0;

  constructor(sasl: Sasl, wire: Wire) {
    this.#sasl = sasl;
    this.#wire = wire;
  }

  /** Resolves once a request may be sent. A login that fails has closed the connection. */
  valid(): Promise<void> {
    if (performance.now() >= this.#renewAtMs) {
      this.#renewAtMs = Number.POSITIVE_INFINITY;
      this.#login = this.#logIn().catch((error: Error) => {
        this.#wire.close(error.message);
        throw error;
      });
    }
    return this.#login;
  }

  async #logIn(): Promise<void> {
    // A broker hangs up on any other request within a login, and one that was let through may still be being encoded.
    await nextTurn();
    const startedAtMs = performance.now();
    const { send, logger } = this.#wire;
    await this.#agreeOnMechanism();
    let lifetimeMs = 0;
    await AUTHENTICATORS[this.#sasl.mechanism](this.#sasl)({
      logger,
      async saslAuthenticate({ request, response }) {
        const answer = await send(authenticate({ authBytes: await request.encode() }));
        lifetimeMs = Number(answer.sessionLifetimeMs);
        return response.parse(await response.decode(answer.authBytes));
      },
    }).authenticate();
    if (lifetimeMs > 0) this.#renewAtMs = startedAtMs + LIFETIME_USED * lifetimeMs;
  }

  async #agreeOnMechanism(): Promise<void> {
    const mechanism = this.#sasl.mechanism.toUpperCase();
    const { request, response } = handshake({ mechanism });
    const parse: typeof response.parse = async (decoded) => decoded;
    const { errorCode, enabledMechanisms } = await this.#wire.send({ request, response: { ...response, parse } });
    if (errorCode === ILLEGAL_SASL_STATE) throw new Error("this port takes no SASL");
    if (errorCode === UNSUPPORTED_MECHANISM) {
      throw new Error(`this port takes SASL ${enabledMechanisms.join(" or ")}, and not ${mechanism}`);
    }
    checkCode(errorCode);
  }
}
