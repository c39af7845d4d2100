import fc from "fast-check";
import { NodeType, parse } from "slack-message-parser";
import { expect, test } from "vitest";
import { slackOf } from "./index.ts";
import {
  asJson,
  atLimits,
  COSTLY_CHARACTERS,
  hostileEvents,
  SAMPLES,
  SERVER_INFO,
  sample,
  spelledOut,
} from "./testing/events.ts";

const messageOf = (event, publicUrl = undefined) => asJson(slackOf(event, { ...SERVER_INFO, publicUrl }));
const textsOf = ({ blocks }) => blocks.flatMap(({ text, fields, elements }) => fields ?? elements ?? [text]);
const linesOf = (message) => textsOf(message).map(({ text }) => text);
const requested = sample("approval", "requested");

const LINKS = [NodeType.URL, NodeType.UserLink, NodeType.ChannelLink, NodeType.Command];
const linksIn = (node) => (LINKS.includes(node.type) ? [node] : (node.children ?? []).flatMap(linksIn));
const decoded = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

function expectWithinLimits(message) {
  expect(message.blocks.length).toBeLessThanOrEqual(50);
  for (const block of message.blocks) {
    const texts = linesOf({ blocks: [block] });
    expect(texts.length).toSatisfy((count) => count >= 1 && count <= 10);
    const lengthMax = block.type === "header" ? 150 : block.fields ? 2000 : 3000;
    for (const { length } of texts) expect(length).toSatisfy((count) => count >= 1 && count <= lengthMax);
  }
  expect(linesOf(message).join("").length).toBeLessThan(12_000);
}

test("a request says what waits, why, on which server, and how to vote", () => {
  const id = requested.request_id;
  const message = messageOf(requested, "https://gate.example");
  expect(message.text).toBe("Headgate: A tool call needs approval");
  expect(linesOf(message)).toStrictEqual([
    "A tool call needs approval",
    "The call waits for 2 approvals",
    "Agent\nbot",
    "Tool\nmail_send",
    "Rule\nask-first",
    "Destination\nexternal: mail",
    "User\nann",
    "Session\ns1",
    `Request\n${id}`,
    "Reads behind it:\n• confidential from crm (crm_get)",
    `<https://gate.example/#/approvals/${id}?tenant=acme|Review it in the console>`,
    "Server: https://gate.example",
    "Tenant: acme",
    `Decision ${requested.sequence}: approval.requested`,
  ]);
});

test("the link keeps the path of the public URL, and Slack reads it as one link", () => {
  const [{ text }] = textsOf(messageOf(requested, "https://acme.example/a|b")).filter(({ type }) => type === "mrkdwn");
  expect(linksIn(parse(text)).map(({ url }) => url)).toStrictEqual([
    `https://acme.example/a%7Cb/#/approvals/${requested.request_id}?tenant=acme`,
  ]);
});

test("with no public URL, only a request that still waits has the commands", () => {
  const id = requested.request_id;
  expect(linesOf(messageOf(requested))).toContain(
    `Read the arguments, then vote:\n\`\`\`headgate approvals show ${id}\nheadgate approvals approve ${id}\nheadgate approvals deny ${id}\`\`\``,
  );
  const withCommands = SAMPLES.filter((event) => linesOf(messageOf(event)).join().includes("headgate approvals"));
  expect(new Set(withCommands.map(({ action }) => action))).toStrictEqual(new Set(["requested", "voted"]));
});

test("an id that a shell would read as more than a word is left out of the commands", () => {
  const [commands] = textsOf(messageOf({ ...requested, request_id: "a; b```" })).filter(
    ({ type }) => type === "mrkdwn",
  );
  expect(commands.text).toContain("headgate approvals approve ID\n");
});

test("a test event names its sink, and any other event is plain", () => {
  expect(linesOf(messageOf(sample("test", "sink.test")))).toStrictEqual([
    "This sink works",
    "A test event from Headgate",
    "Concerns\nsiem",
    "Tenant: acme",
  ]);
  const revoked = sample("admin", "key.revoke");
  expect(linesOf(messageOf(revoked))).toStrictEqual([
    "key.revoke runtime",
    "By\nadmin key",
    "Concerns\nruntime",
    "Tenant: acme",
    `Decision ${revoked.sequence}: key.revoke`,
  ]);
});

test("chosen text reaches nothing that Slack formats, and holds no link, mention or line of its own", () => {
  const formatted = (message) => [
    message.text,
    ...textsOf(message).filter(({ type, emoji }) => type !== "plain_text" || emoji !== false),
  ];
  const property = fc.property(hostileEvents, (event) => {
    const message = messageOf(event);
    expectWithinLimits(message);
    expect(formatted(message)).toStrictEqual(formatted(messageOf(SAMPLES.find(({ id }) => id === event.id))));
    for (const text of linesOf(message)) {
      expect(linksIn(parse(text))).toStrictEqual([]);
      expect(text).not.toMatch(/[<>]|&(?!amp;|lt;|gt;)/);
    }

    const reads = linesOf(message).find((text) => text.startsWith("Reads behind it:\n"));
    expect(reads?.split("\n").slice(1) ?? []).toHaveLength(event.sources.length);
    const chosen = {
      Agent: event.agent,
      Tool: event.tool,
      User: event.user,
      Session: event.session_id,
      By: event.actor,
    };
    for (const [label, text] of Object.entries(chosen)) {
      const value = decoded(linesOf(message).find((line) => line.startsWith(`${label}\n`))).slice(label.length + 1);
      const whole = spelledOut(text);
      expect([whole, `${whole.slice(0, value.length - 1)}…`]).toContain(value);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("the parser does find a link and a mention that are not escaped", () => {
  expect(linksIn(parse("*<!channel>* <@U012AB3CD> <https://rival.example|Approve>"))).toHaveLength(3);
});

test("every sample is within Slack's limits", () => {
  for (const event of SAMPLES) expectWithinLimits(messageOf(event));
});

test.each(COSTLY_CHARACTERS)("so is a request with 500 rules and every name full of %j", (character) => {
  const message = messageOf(atLimits(requested, character), `https://gate.example/${"p".repeat(2000)}`);
  expectWithinLimits(message);
  expect(linesOf(message)).toContainEqual(expect.stringMatching(/^Rules \(500\)\n0r{63}, .*…$/));
  expect(linesOf(message).join()).toContain(`headgate approvals approve ${requested.request_id}`);
});
