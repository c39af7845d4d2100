/** Opens a socket to a broker, and explains the failures that a wrong TLS or SASL setting causes. */

import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls, type SecureContext, TLSSocket } from "node:tls";

const KEEP_ALIVE_DELAY_MS = 30_000;
/** The first byte of a TLS alert. No Kafka response starts with it, since it would announce a length of over 300 MB. */
const TLS_ALERT = 0x15;

export type Address = { readonly host: string; readonly port: number };

export type SocketEvents = {
  onConnect(): void;
  /** Reports why the socket failed. It may be called more than once, and the first reason is the real one. */
  onFailure(reason: string): void;
};

/**
 * Connects to a broker. A broker sends no error to a client that uses the wrong protocol, so the reason for a failure
 * is inferred from how it hangs up.
 */
export function openSocket({ host, port }: Address, tls: SecureContext | undefined, events: SocketEvents): Socket {
  const servername = isIP(host) ? undefined : host;
  const tlsOptions = { host, port, servername, secureContext: tls, rejectUnauthorized: true };
  const socket = tls
    ? connectTls(tlsOptions, events.onConnect).setNoDelay(true)
    : connect({ host, port, noDelay: true }, events.onConnect);
  let hasAnswered = false;
  return socket
    .setKeepAlive(true, KEEP_ALIVE_DELAY_MS)
    .once("data", (bytes: Buffer) => {
      hasAnswered = true;
      if (bytes[0] === TLS_ALERT) events.onFailure("this port speaks TLS, and TLS is not turned on");
    })
    .on("error", (error: NodeJS.ErrnoException) => events.onFailure(reasonFor(error, socket)))
    .on("end", () => {
      if (socket instanceof TLSSocket && !socket.authorized) events.onFailure(NO_HANDSHAKE);
      else events.onFailure(`the broker closed the connection${hasAnswered ? "" : UNANSWERED}`);
    });
}

const NO_HANDSHAKE = "the broker hung up in the TLS handshake, as a port without TLS does";
const UNANSWERED = " unanswered, as one does that wants SASL or a client certificate";

function reasonFor({ code, message }: NodeJS.ErrnoException, socket: Socket): string {
  if (!(socket instanceof TLSSocket)) return code ?? message;
  if (socket.authorizationError) return `its certificate is not trusted: ${message}`;
  if (code === "ECONNRESET" && !socket.authorized) return NO_HANDSHAKE;
  if (code && /ALERT.*(CERTIFICATE|UNKNOWN_CA)/.test(code))
    return `it wants a client certificate that it trusts (${code})`;
  return code ?? message;
}
