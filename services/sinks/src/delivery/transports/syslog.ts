/**
 * The transport for syslog over TCP or TLS. Syslog has no acknowledgement, so each batch has its own connection, and a
 * clean close by the receiver counts as one. The receiver sees the end of the stream only after all the data, and it
 * resets the connection if it dies with data unread.
 */

import { connect, isIP, type Socket } from "node:net";
import { hostname } from "node:os";
import { connect as connectSecurely } from "node:tls";
import type { SettingsOf } from "@headgate/audit";
import { guardedLookup } from "@headgate/common/connections";
import { syslogOf } from "../formats/index.ts";
import { withDeadline } from "./deadline.ts";
import { DELIVERED, type ServerInfo, type Transport } from "./transport.ts";

const EVENTS_MAX = 1000;
/**
 * How long to wait before ending the stream. A load balancer with no backend accepts and then hangs up, which must not
 * be mistaken for an acknowledgement.
 */
const LINGER_MS = 100;

export function openSyslog(settings: SettingsOf<"syslog">, server: ServerInfo): Transport {
  return {
    eventsMax: EVENTS_MAX,
    async send(events, outer) {
      const host = hostname();
      const messages = events.map((event) => syslogOf(event, server, host));
      const frames = Buffer.concat(messages.flatMap((message) => [Buffer.from(`${message.length} `), message]));
      await withDeadline(outer, (signal) => writeAndClose(socketTo(settings, server), frames, signal));
      return events.map(() => DELIVERED);
    },
    close: async () => {},
  };
}

function socketTo({ url, ca }: SettingsOf<"syslog">, { allowedHosts }: ServerInfo): Socket {
  const address = new URL(url);
  const target = {
    host: address.hostname.replace(/^\[|\]$/g, ""),
    port: Number(address.port),
    lookup: guardedLookup(allowedHosts, address),
  };
  if (address.protocol === "tcp:") return connect(target);
  return connectSecurely({ ...target, ca, servername: isIP(target.host) ? undefined : target.host });
}

function writeAndClose(socket: Socket, frames: Buffer, signal: AbortSignal): Promise<void> {
  const startMs = performance.now();
  let linger: NodeJS.Timeout | undefined;
  let hasEnded = false;
  return new Promise<void>((resolve, reject) => {
    const hungUp = () => reject(new Error("the receiver closed the connection before the batch ended"));
    signal.addEventListener("abort", () => reject(signal.reason));
    socket.on("error", reject).on("close", hungUp);
    socket.on("data", () => reject(new Error("the receiver answered, so it does not speak plain syslog")));
    socket.on("end", () => (hasEnded ? resolve() : hungUp()));
    socket.once("encrypted" in socket ? "secureConnect" : "connect", () => {
      const roundTripMs = performance.now() - startMs;
      socket.write(frames, (error) => {
        if (error || socket.destroyed) return;
        linger = setTimeout(() => {
          hasEnded = true;
          socket.end();
        }, LINGER_MS + roundTripMs);
      });
    });
  }).finally(() => {
    clearTimeout(linger);
    socket.destroy();
  });
}
