import { expect, test } from "vitest";
import { Codec } from "./codec.ts";
import { Undecodable } from "./decoder.ts";

const codec = new Codec("tool-events");
const metadata = { tenant: "acme", id: { sender: "s", number: 1 }, keyId: "k", traceparent: null };
const key = { id: "k1", name: "ci", scope: "admin", agent: null, digest: "d", fromEnvironment: false, isPerson: false };
const read = async (selection, bytes) => (await codec.select(selection).decodeAll([{ value: bytes }]))[0][1];
const encode = (body) => codec.encode({ metadata, body });

test("a selection reaches through unions and lists, and leaves the rest out", async () => {
  const bytes = encode({ kind: "TenantCreated", name: "Acme", keyringId: "r", keys: [key, { ...key, id: "k2" }] });
  expect(await read({ metadata: { id: true }, body: { TenantCreated: { keys: { id: true } } } }, bytes)).toEqual({
    metadata: { id: metadata.id },
    body: { kind: "TenantCreated", keys: [{ id: "k1" }, { id: "k2" }] },
  });
});

test("of a kind that is not selected only the kind is left", async () => {
  const bytes = encode({ kind: "AgentRemoved", agent: "bot" });
  expect(await read({ body: { SessionCleared: { session: true } } }, bytes)).toEqual({
    body: { kind: "AgentRemoved" },
  });
});

test("a value that ends within the selected parts is undecodable", async () => {
  const bytes = encode({ kind: "AgentRemoved", agent: "bot" }).subarray(0, -2);
  expect(await read({ body: true }, bytes)).toBeInstanceOf(Undecodable);
});

test("a record cannot be selected in two ways", () => {
  const body = { CallRequested: { call: { role: true } }, CallDegraded: { call: true } };
  expect(() => codec.select({ body })).toThrow("headgate.Call is selected in two ways");
});

test("values that lie end to end are each read within their own bytes", async () => {
  const [first, last] = ["a", "b"].map((agent) => encode({ kind: "AgentRemoved", agent }));
  const values = [first, first.subarray(0, -1), first.subarray(0, 4), first.subarray(4), Buffer.alloc(0), last];
  const ends = Uint32Array.from(values, (_, index) => Buffer.concat(values.slice(0, index + 1)).length);
  for (const decoder of [codec, codec.select({ body: true })]) {
    const valueAt = await decoder.unpack(Buffer.concat(values), ends);
    const agents = values
      .map((_, index) => valueAt(index))
      .map((each) => each instanceof Undecodable || each.body.agent);
    expect(agents).toStrictEqual(["a", true, true, true, true, "b"]);
  }
});
