import { expect, test } from "vitest";
import { traceparentIn } from "./traceparent.ts";

const [TRACE, PARENT] = ["4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"];
const IDS = `${TRACE}-${PARENT}`;

test.each([
  [`00-${IDS}-01`, `00-${IDS}-01`],
  [`00-${IDS}-03`, `00-${IDS}-03`],
  [`01-${IDS}-fe`, `00-${IDS}-00`],
  [`cc-${IDS}-09-more-to-come`, `00-${IDS}-01`],
])("%s is read as %s", (given, read) => {
  expect(traceparentIn(given)).toBe(read);
});

test.each([
  ["the forbidden version", `ff-${IDS}-01`],
  ["more fields in version 00", `00-${IDS}-01-more`],
  ["no dash after a later version's flags", `01-${IDS}-01more`],
  ["a trace of zeros", `00-${"0".repeat(32)}-${PARENT}-01`],
  ["a parent of zeros", `00-${TRACE}-${"0".repeat(16)}-01`],
  ["capitals", `00-${IDS.toUpperCase()}-01`],
  ["a short trace", `00-${IDS.slice(1)}-01`],
  ["a line break", `00-${IDS}-01\n`],
  ["two headers", `01-${IDS}-01-more, 00-${IDS}-01`],
  ["a list for a value", [`00-${IDS}-01`]],
  ["nothing", undefined],
])("one with %s is ignored", (_, given) => {
  expect(traceparentIn(given)).toBeNull();
});
