import { existsSync, readFileSync } from "node:fs";
import { ENGINE_VERSION } from "@headgate/engine";
import { expect, test } from "vitest";
import { decideHistory, PIN_FILE } from "./pinned.ts";

const PIN = "npx tsx test/golden/pin.ts";
const decided = decideHistory();

test("the same history gives the same decisions under the same ENGINE_VERSION", () => {
  expect(existsSync(PIN_FILE), `Nothing is pinned for engine version ${ENGINE_VERSION}. Run: ${PIN}`).toBe(true);
  const advice = `The engine decides the pinned history differently. If that is meant, and version ${ENGINE_VERSION} has been released, raise ENGINE_VERSION in packages/engine/src/decide.ts. Then run: ${PIN}`;
  expect(decided, advice).toStrictEqual(readFileSync(PIN_FILE, "utf8").trimEnd().split(/\r?\n/));
});

test("that history has every kind of answer", () => {
  const wanted = [
    ...["pass", "warn", "monitor", "pending_confirmation", "block"].map((action) => `CallJudged ${action}`),
    ...["rbac_guard", "run_authority", "run_scope", "run_budget", "reference"].map((denial) => `block ${denial}`),
    ...["approved by 2", "denied by", "CapabilityJudged", "DegradedAnswerRecorded", "PromptRecorded", "Rejected"],
  ];
  expect(wanted.filter((text) => !decided.some((line) => line.includes(text)))).toStrictEqual([]);
});
