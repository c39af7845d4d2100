/** Receivers that misbehave. A real rsyslog is in test/siem/receivers.long.ts. */
import { once } from "node:events";
import { createServer } from "node:net";
import { hostname } from "node:os";
import { createServer as createSecureServer } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { syslogOf } from "../formats/index.ts";
import { newCertificate } from "./testing/certificate.ts";
import { all, HOSTILE_TEXT, kindsOf, numbered, opened, SERVER_INFO } from "./testing/sending.ts";

async function sinkTo(onConnection, certificate?) {
  const server = certificate ? createSecureServer(certificate) : createServer({ allowHalfOpen: true });
  server.on(certificate ? "secureConnection" : "connection", (socket) => {
    sockets.push(socket.on("error", () => {}));
    onConnection(socket);
  });
  const sockets = [];
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const url = `${certificate ? "tls" : "tcp"}://127.0.0.1:${server.address().port}`;
  return opened({ type: "syslog", url, ca: certificate?.cert });
}

const events = numbered(3, () => ({ message: HOSTILE_TEXT }));

test.each([
  ["TCP", () => undefined],
  ["TLS", newCertificate],
])("over %s, each message follows the count of its bytes", async (_, certificateOf) => {
  const chunks = [];
  const read = (socket) => socket.on("data", (chunk) => chunks.push(chunk)).on("end", () => socket.end());
  const sink = await sinkTo(read, certificateOf());
  expect(kindsOf(await sink.send(events))).toStrictEqual(all(events, "delivered"));
  const messages = events.map((event) => syslogOf(event, SERVER_INFO, hostname()).toString());
  expect(Buffer.concat(chunks).toString()).toBe(messages.map((text) => `${Buffer.byteLength(text)} ${text}`).join(""));
});

test.each([
  ["hangs up at once", (socket) => socket.end()],
  ["hangs up after the first bytes", (socket) => socket.once("data", () => socket.destroy())],
  ["resets at the end", (socket) => socket.resume().on("end", () => socket.resetAndDestroy())],
  ["speaks HTTP", (socket) => socket.resume().on("end", () => socket.end("HTTP/1.1 400 Bad Request\r\n\r\n"))],
])("a receiver that %s has not taken the batch", async (_, behave) => {
  expect(kindsOf(await (await sinkTo(behave)).send(events))).toStrictEqual(all(events, "deferred"));
});

test("a batch is not delivered until the receiver closes, and the wait ends with the signal", async () => {
  const stop = new AbortController();
  const sink = await sinkTo((socket) => socket.resume().on("end", () => stop.abort(new Error("stopping"))));
  expect(await sink.send(events, stop.signal)).toStrictEqual(all(events, { kind: "deferred", reason: "stopping" }));
});

test.each([
  ["names another host", () => newCertificate("DNS:other.example")],
  ["demands a client certificate", () => ({ ...newCertificate(), requestCert: true })],
])("a TLS receiver that %s defers", async (_, optionsOf) => {
  const sink = await sinkTo((socket) => socket.resume(), optionsOf());
  expect(kindsOf(await sink.send(events))).toStrictEqual(all(events, "deferred"));
});
