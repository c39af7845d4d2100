import { topics } from "@headgate/schemas";
import { expect, test } from "vitest";
import { settingsFor } from "./topic-settings.ts";

test("with three replicas an append needs two, and with fewer it needs one", () => {
  const needed = [1, 2, 3].map((replicas) => settingsFor(topics.decisions, replicas)["min.insync.replicas"]);
  expect(needed).toStrictEqual(["1", "1", "2"]);
});
