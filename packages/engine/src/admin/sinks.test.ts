import { expect, test } from "vitest";
import { given, rejected, START_MS } from "../testing/driver.ts";
import { event, inClear, wait } from "../testing/steps.ts";

const terms = { type: "file", place: "trail", settings: inClear({}), filterJson: "{}", isEnabled: true };
const set = (fields = {}) => event("SinkSet", { id: "siem", terms, sinceMs: null, ...fields });
const adjusted = (fields) => event("SinkAdjusted", { id: "siem", filterJson: null, isEnabled: null, ...fields });
const sinkAfter = (...steps) => given(...steps).tenant.read("Sink", "siem");

test("a sink keeps its place through a change, and starts anew after a removal or with a time", () => {
  const placeAfter = (...steps) => {
    const { sequence, startsAtMs } = sinkAfter(set(), wait(1), ...steps);
    return [sequence, startsAtMs];
  };
  expect(placeAfter(set(), adjusted({ isEnabled: false }))).toStrictEqual([4, START_MS]);
  expect(placeAfter(set({ terms: null }), set())).toStrictEqual([6, START_MS + 1000]);
  expect(placeAfter(set({ sinceMs: 0 }))).toStrictEqual([5, 0]);
});

test("an adjustment changes only what it names", () => {
  const sink = sinkAfter(set(), adjusted({ isEnabled: false }), adjusted({ filterJson: '{"kinds":["call"]}' }));
  expect(sink.terms).toStrictEqual({ ...terms, isEnabled: false, filterJson: '{"kinds":["call"]}' });
});

test("a sink that was removed can be neither adjusted nor removed", () => {
  const driver = given(set(), set({ terms: null }));
  for (const step of [adjusted({ isEnabled: true }), set({ terms: null })])
    expect(driver.outcome(step)).toStrictEqual(rejected("not_found", "Sink 'siem' not found"));
});

test("the audit says where a sink leads and what it lets through, and no sink starts in the future", () => {
  const narrowed = { ...terms, filterJson: '{"kinds":["call"]}', isEnabled: false };
  expect(given(set(), set({ terms: narrowed, sinceMs: 4e12 })).audited).toMatchObject([
    {
      action: "sink.update",
      detail: 'file at trail, disabled, started anew from 2027-01-15T08:00:00.000Z, filter {"kinds":["call"]}',
    },
  ]);
});

test("a tenant has at most 20 sinks, and a removal makes room", () => {
  const driver = given(...Array.from({ length: 20 }, (_, index) => set({ id: `${index}` })), set({ id: "0" }));
  expect(driver.outcome(set())).toStrictEqual(rejected("conflict", "A tenant may have 20 sinks"));
  expect(driver.after(set({ id: "0", terms: null })).outcome(set()).kind).toBe("ActionAudited");
});
