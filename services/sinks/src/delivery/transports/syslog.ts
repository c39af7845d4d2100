/**
 * Syslog has no acknowledgement, so each batch has a connection of its own, and the receiver's closing stands in for
 * one: it sees our end of the stream only after all that came before, and to die with bytes unread is to reset.
 */
import { connect, isIP, type Socket } from "node:net";
import { hostname } from "node:os";
import { connect as connectSecurely } from "node:tls";
import type { SettingsOf } from "@headgate/audit";
import { guardedLookup } from "@headgate/common/connections";
import { syslogOf } from "../formats/index.ts";
import { withDeadline } from "./deadline.ts";
import { DELIVERED } from "./fates.ts";
import type { Surroundings, Transport } from "./port.ts";

const EVENTS_MAX = 1000;
/** A balancer with nothing behind it accepts and then hangs up. Our end waits, lest that pass for the answer to it. */
const LINGER_MS = 100;

export function openSyslog(settings: SettingsOf<"syslog">, surroundings: Surroundings): Transport {
  return {
    eventsMax: EVENTS_MAX,
    async send(events, outer) {
      const host = hostname();
      const messages = events.map((event) => syslogOf(event, surroundings, host));
      const frames = Buffer.concat(messages.flatMap((message) => [Buffer.from(`${message.length} `), message]));
      await withDeadline(outer, (signal) => handOver(socketTo(settings, surroundings), frames, signal));
      return events.map(() => DELIVERED);
    },
    close: async () => {},
  };
}

function socketTo({ url, ca }: SettingsOf<"syslog">, { allowedHosts }: Surroundings): Socket {
  const address = new URL(url);
  const place = {
    host: address.hostname.replace(/^\[|\]$/g, ""),
    port: Number(address.port),
    lookup: guardedLookup(allowedHosts, address),
  };
  if (address.protocol === "tcp:") return connect(place);
  return connectSecurely({ ...place, ca, servername: isIP(place.host) ? undefined : place.host });
}

function handOver(socket: Socket, frames: Buffer, signal: AbortSignal): Promise<void> {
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
