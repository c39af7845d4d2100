/** Helpers for tests that send events through a transport. */

import { sinkSettings, testEvent } from "@headgate/audit";
import { onTestFinished } from "vitest";
import { openTransport } from "../index.ts";

export const SERVER_INFO = { version: "1.2.3", publicUrl: undefined, allowedHosts: ["*"], sinkFiles: new Map() };

export const HOSTILE_TEXT =
  'a"b\\c|d=e\n{"create":{}}\r\n12 <13>1 - - - - - - forged\0\u001b[2J\u2028\ud800 é😀 <!here>';

/** A transport that is closed when the test ends. */
export function opened(settings, server = {}) {
  const transport = openTransport(sinkSettings.parse(settings), { ...SERVER_INFO, ...server });
  onTestFinished(() => transport.close());
  return { ...transport, send: (events, signal = new AbortController().signal) => transport.send(events, signal) };
}

/** A receiver that is stopped when the test ends. */
export async function running<Receiver extends { stop(): unknown }>(starting: Promise<Receiver>) {
  const receiver = await starting;
  onTestFinished(async () => void (await receiver.stop()));
  return receiver;
}

/** Events with the ids e-0, e-1 and so on. */
export function numbered(count: number, changesAt = (_place: number) => ({})) {
  const eventAt = (index) => ({ ...testEvent(`e-${index}`, "acme", "siem", 1_800_000_000_123), ...changesAt(index) });
  return Array.from({ length: count }, (_, index) => eventAt(index));
}

export const kindsOf = (results) => results.map(({ kind }) => kind);
export const all = (events, result) => events.map(() => result);
export const asJson = (value) => JSON.parse(JSON.stringify(value));
