import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { documentsOf } from "./index.ts";
import { asJson, atLimits, COSTLY_CHARACTERS, hostileEvents, SAMPLES, SERVER_INFO, sample } from "./testing/events.ts";

/** Each path with its type, as dynamic mapping sees them: a list is its items, and a null is nothing. */
function mappingOf(value, path = ""): string[][] {
  if (value === null) return [];
  if (Array.isArray(value)) return value.flatMap((item) => mappingOf(item, path));
  const inner = typeof value === "object" ? Object.entries(value) : [];
  return [[path, typeof value], ...inner.flatMap(([key, item]) => mappingOf(item, `${path}/${key}`))];
}

describe.each(["asim", "ocsf", "headgate"])("%s", (format) => {
  const documents = (event) => asJson(documentsOf(format, event, SERVER_INFO));
  const mapping = (events) => events.flatMap(documents).flatMap(({ body }) => mappingOf(body));
  const filled = SAMPLES.map((event) => ({
    ...atLimits(event, "x"),
    rules: ["r"],
    apps: ["a"],
    tags: ["t"],
    sources: [],
  }));

  test("every event gives a document, and each has an id of its own that does not change", () => {
    expect(SAMPLES.filter((event) => documents(event).length === 0)).toStrictEqual([]);
    const ids = SAMPLES.flatMap(documents).map(({ id }) => id);
    expect(new Set(ids).size).toBe(ids.length);
    const upgraded = { ...SERVER_INFO, version: "9.0.0", publicUrl: "https://gate.example" };
    expect(SAMPLES.flatMap((event) => documentsOf(format, event, upgraded)).map(({ id }) => id)).toStrictEqual(ids);
  });

  test("a field has one type, and no text becomes a key", () => {
    const known = mapping([...SAMPLES, ...filled]);
    const types = new Map(known);
    const strays = (fields) => fields.filter(([path, type]) => types.get(path) !== type);
    expect(strays(known)).toStrictEqual([]);
    const property = fc.property(hostileEvents, (event) => {
      expect(strays(mapping([event]))).toStrictEqual([]);
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test("at the limits, a document is under the 1 MB of a Sentinel call or a Kafka record", () => {
    for (const character of COSTLY_CHARACTERS) {
      for (const { body } of documents(atLimits(sample("call", "block"), character))) {
        expect(Buffer.byteLength(JSON.stringify(body))).toBeLessThan(1_000_000);
      }
    }
  });
});

test("the headgate format is the event as it is", () => {
  const event = sample("call", "block");
  expect(documentsOf("headgate", event, SERVER_INFO)).toStrictEqual([{ id: event.id, body: event }]);
});
