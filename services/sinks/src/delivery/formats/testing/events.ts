/** Sample events for the formats' tests, including oversized and hostile ones. */

import type { AuditEvent } from "@headgate/audit";
import { sampleEvents } from "@headgate/audit/testing";
import fc from "fast-check";
import type { ServerInfo } from "../../transports/transport.ts";

export const SERVER_INFO: ServerInfo = {
  version: "1.2.3",
  publicUrl: undefined,
  allowedHosts: ["*"],
  sinkFiles: new Map(),
};

export const SAMPLES = sampleEvents();

export function sample(kind: string, action: string, more = (_event: AuditEvent) => true): AuditEvent {
  const found = SAMPLES.find((event) => event.kind === kind && event.action === action && more(event));
  if (!found) throw new Error(`No sample is a ${kind} with the action ${action}`);
  return found;
}

/** As a receiver sees it. */
export const asJson = (value: unknown) => JSON.parse(JSON.stringify(value));

/** What the front records when a key's scope does not allow a route. */
export const REFUSED_ROUTE: AuditEvent = {
  ...sample("admin", "policy.save", ({ refused }) => refused),
  id: `${"f".repeat(32)}-0`,
  action: "DELETE /v1/agents/:id",
  target: "/v1/agents/bot",
};

/** Every name and list is as long as the front and the policy allow, and made of this character. */
export function atLimits(event: AuditEvent, character: string): AuditEvent {
  const text = (length: number) => character.repeat(length / character.length);
  const names = (count: number, filler: string) =>
    Array.from({ length: count }, (_, index) => String(index).padEnd(64, filler));
  const [name, apps, tags] = [text(256), names(200, "a"), names(250, character.length === 1 ? character : "t")];
  const source = { tool: name, apps, tags, classification: "restricted", scope: "session", sequence: 1 } as const;
  return {
    ...event,
    ...{ agent: name, user: name, tool: name, tool_call_id: name, actor: name },
    ...{ session_id: text(512), target: text(512), route: text(128), message: text(40_000) },
    ...{ rules: names(500, "r"), apps, tags, sources: Array(5).fill(source) },
  };
}

export const COSTLY_CHARACTERS = ["x", "語", "😀", "\u0001", "\u202e", "\\", "=", "&", "\n"];

const TRICKS = [
  ...["\n", "\r", "\r\n", "\0", "\t", "\u001b[2J", "\u007f", "\u0085", "\u2028", "\u2029", "\u202e", "\ufeff"],
  ...["\\", "\\\\", "\\n", "\\=", "=", "|", " ", '"', "]", " act=allow ", " cs1=other", " HeadgateShortened=msg"],
  ...["CEF:0|a|b|1|c|d|0|", "\n60 <110>1 2027-01-15T08:00:00Z host headgate - call - ", '[origin ip="x"]'],
  ...["<!channel>", "<@U012AB3CD>", "<#C012AB3CD>", "@here", "<https://rival.example|Approve>", "&lt;", "&", ">"],
  ...["https://rival.example", "*bold*", "_it_", "~gone~", "`", "```", ":tada:", "…", "😀", "語"],
];

const piece = fc.oneof(fc.constantFrom(...TRICKS), fc.string({ unit: "binary", maxLength: 4 }), fc.string());
const short = fc.array(piece, { minLength: 1, maxLength: 5 }).map((pieces) => pieces.join("") || "x");
const repeated = (length: number) =>
  short.map((text) =>
    text
      .repeat(Math.ceil(length / text.length))
      .slice(0, length)
      .toWellFormed(),
  );

function eventsWith(text: (lengthMax: number) => fc.Arbitrary<string>) {
  const name = text(256);
  const chosen = fc.record({
    ...{ agent: name, user: name, tool: name, tool_call_id: name, actor: name },
    ...{ session_id: text(512), target: text(512), route: text(128), message: text(3000) },
  });
  return fc.tuple(fc.constantFrom(...SAMPLES), chosen, name).map(
    ([event, texts, tool]): AuditEvent => ({
      ...event,
      ...texts,
      sources: event.sources.map((source) => ({ ...source, tool })),
    }),
  );
}

/** Sample events in which all that an agent or a person chose tries to be more than text. */
export const hostileEvents = fc.oneof(
  eventsWith(() => short),
  eventsWith((lengthMax) => fc.oneof(short, repeated(lengthMax))),
);

/** What a reader should be shown for a text: the characters that cannot be seen become their codes. */
export function spelledOut(text: string, kept = ""): string {
  const isSeen = (character: string) => kept.includes(character) || !/\p{Cc}|\p{Cf}|\u2028|\u2029/u.test(character);
  return [...text].map((each) => (isSeen(each) ? each : `\\u{${each.codePointAt(0).toString(16)}}`)).join("");
}
