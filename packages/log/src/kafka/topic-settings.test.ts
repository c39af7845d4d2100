import { topics } from "@headgate/schemas";
import { expect, test } from "vitest";
import { retentionMsOf, settingsFor } from "./topic-settings.ts";

test("with three replicas an append needs two, and with fewer it needs one", () => {
  const needed = [1, 2, 3].map((replicas) => settingsFor(topics.decisions, replicas)["min.insync.replicas"]);
  expect(needed).toStrictEqual(["1", "1", "2"]);
});

test.each([
  ["604800000", "-1", 604_800_000],
  ["-1", "-1", Number.POSITIVE_INFINITY],
  ["604800000", "1000000", 0],
])("a topic with retention.ms=%s and retention.bytes=%s is sure to keep a record for %d ms", (ms, bytes, keptMs) => {
  expect(retentionMsOf({ "retention.ms": ms, "retention.bytes": bytes })).toBe(keptMs);
});
