import { expect, test } from "vitest";
import { compileFilter, sinkFilter } from "./filter.ts";
import { sampleEvents } from "./testing/events.ts";

const events = sampleEvents();
const passing = (filter) => events.filter(compileFilter(filter)).map(({ action, tool }) => `${action} ${tool}`);

test("an empty filter passes everything", () => {
  expect(passing({})).toHaveLength(events.length);
});

test.each([
  [{ kinds: ["output"] }, ["recorded wiki_get", "tagged crm_get"]],
  [{ actions: ["warn", "monitor"] }, ["warn chat_post", "monitor web_post"]],
  [{ agents: ["stranger"] }, ["block crm_get"]],
  [{ tools: ["CHAT_*"] }, ["warn chat_post"]],
  [{ rules: ["no-ssn"] }, ["monitor web_post"]],
  [{ min_severity: "high", tools: ["web_*"] }, ["block web_post"]],
])("%j", (filter, expected) => {
  expect(passing(filter)).toStrictEqual(expected);
});

test("a misspelt part is refused, and so is an empty list, which would pass nothing", () => {
  expect([{ kind: ["call"] }, { kinds: [] }].map((each) => sinkFilter.safeParse(each).success)).toStrictEqual([
    false,
    false,
  ]);
});

test("globs of more than 1,000 characters in all are refused", () => {
  const takes = (count) => sinkFilter.safeParse({ tools: Array(count).fill("?".repeat(250)) }).success;
  expect([takes(4), takes(5)]).toStrictEqual([true, false]);
});
