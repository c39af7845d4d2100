import { once } from "node:events";
import { createServer } from "node:http";
import { describeWithServers, startRegistry } from "@headgate/infra/testing";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { writerType } from "./avro-types.ts";
import { Codec, openCodecs } from "./codec.ts";
import { Undecodable } from "./decoder.ts";
import { openRegistry } from "./registry.ts";
import { AVRO_TOPICS } from "./topics.ts";
import { schemaText } from "./values.ts";

const metadata = { tenant: "acme", id: { sender: "s", number: 1 }, keyId: null, traceparent: null };
const event = { metadata, body: { kind: "AgentRemoved", agent: "bot" } };
const decode = async (codec, value) => (await codec.decodeAll([{ value }]))[0][1];

function framed(id, body) {
  const header = Buffer.alloc(5);
  header.writeInt32BE(id, 1);
  return Buffer.concat([header, body]);
}

function eventSchemaWithOrigin(changeFields) {
  const schema = JSON.parse(schemaText("tool-events"));
  const { type } = schema.fields.find((field) => field.name === "metadata");
  type.fields = changeFields(type.fields);
  return JSON.stringify(schema);
}

async function serve(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, close };
}

describeWithServers("with Apicurio Registry", () => {
  let apicurio: Awaited<ReturnType<typeof startRegistry>>;
  beforeAll(async () => {
    apicurio = await startRegistry();
  }, 600_000);
  afterAll(() => apicurio?.stop());

  const get = async (path) => (await fetch(apicurio.url + path)).json();
  // Each call gives a client with an empty cache, as another process would have.
  const connect = () => openRegistry(apicurio.url);
  const eventCodec = async (prefix) => (await openCodecs(await connect(), prefix))["tool-events"];

  test("each topic's schema is registered under <topic>-value, with BACKWARD compatibility", async () => {
    await openCodecs(await connect());
    for (const topic of AVRO_TOPICS) {
      const { schema } = await get(`/subjects/${topic}-value/versions/latest`);
      expect(JSON.parse(schema)).toStrictEqual(JSON.parse(schemaText(topic)));
      expect(await get(`/config/${topic}-value`)).toStrictEqual({ compatibilityLevel: "BACKWARD" });
    }
  });

  test("a restart registers no new version", async () => {
    const [first, second] = [await eventCodec("restart."), await eventCodec("restart.")];
    expect(second.encode(event)).toStrictEqual(first.encode(event));
    expect(await get("/subjects/restart.tool-events-value/versions")).toStrictEqual([1]);
  });

  test("services that start together all register, and read each other", async () => {
    const codecs = await Promise.all(Array.from({ length: 6 }, () => eventCodec("together.")));
    for (const writer of codecs) expect(await decode(codecs[0], writer.encode(event))).toEqual(event);
    for (const topic of AVRO_TOPICS) {
      expect(await get(`/config/together.${topic}-value`)).toStrictEqual({ compatibilityLevel: "BACKWARD" });
    }
  });

  test("a compatibility level that the operator chose is kept", async () => {
    await eventCodec("chosen.");
    await fetch(`${apicurio.url}/config/chosen.tool-events-value`, {
      method: "PUT",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ compatibility: "FULL_TRANSITIVE" }),
    });
    await eventCodec("chosen.");
    expect(await get("/config/chosen.tool-events-value")).toStrictEqual({ compatibilityLevel: "FULL_TRANSITIVE" });
  });

  test("a value is a zero byte, the schema's id, and Avro that the registry's schema alone can read", async () => {
    const bytes = (await eventCodec("wire.")).encode(event);
    const { id } = await get("/subjects/wire.tool-events-value/versions/latest");
    const { schema } = await get(`/schemas/ids/${id}`);
    const plain = { metadata, body: { "headgate.AgentRemoved": { agent: "bot" } } };
    expect(bytes).toStrictEqual(framed(id, writerType(schema).toBuffer(plain)));
  });

  test("a reader takes both formats in one batch", async () => {
    const codec = await eventCodec("both.");
    const records = [codec, new Codec("tool-events")].map((writer) => ({ value: writer.encode(event) }));
    expect(records.map(({ value }) => value[0])).toStrictEqual([0x00, 0xc3]);
    expect((await codec.decodeAll(records)).map(([, value]) => value)).toEqual([event, event]);
  });

  test("today's schema may follow an older one, whose values are read with the new field's default", async () => {
    const older = eventSchemaWithOrigin((fields) => fields.filter((field) => field.name !== "traceparent"));
    const id = await (await connect()).register("older.tool-events-value", older);
    const body = writerType(older).toBuffer({ metadata, body: { "headgate.AgentRemoved": { agent: "bot" } } });

    expect(await decode(await eventCodec("older."), framed(id, body))).toEqual(event);
    expect(await get("/subjects/older.tool-events-value/versions")).toStrictEqual([1, 2]);
  });

  test("the registry refuses a new field that has no default", async () => {
    await eventCodec("refused.");
    const newer = eventSchemaWithOrigin((fields) => [...fields, { name: "region", type: "string" }]);
    await expect((await connect()).register("refused.tool-events-value", newer)).rejects.toThrow(
      /refused\.tool-events-value.*Incompatible/,
    );
    expect(await get("/subjects/refused.tool-events-value/versions")).toStrictEqual([1]);
  });

  test.each([999_999, 0, -1])("a value that names the unknown id %i is undecodable", async (id) => {
    expect(await decode(await eventCodec("unknown."), framed(id, Buffer.alloc(1)))).toStrictEqual(
      new Undecodable(`the registry has no Avro schema ${id}`),
    );
  });

  test.each([503, 404])("a gateway's %i is an error, and the retry reads the value", async (status) => {
    const value = (await eventCodec("outage.")).encode(event);
    let down = true;
    const gateway = await serve(async (request, response) => {
      if (down) response.writeHead(status).end("no upstream");
      else response.setHeader("content-type", "application/json").end(JSON.stringify(await get(request.url)));
    });
    const reader = new Codec("tool-events", { registry: await openRegistry(gateway.url), id: 999_999 });

    await expect(decode(reader, value)).rejects.toThrow(`Schema Registry at ${gateway.url}`);
    down = false;
    expect(await decode(reader, value)).toEqual(event);
  });

  test("a user and password in the URL go with every request", async () => {
    const seen = new Set();
    const gateway = await serve(async (request, response) => {
      seen.add(request.headers.authorization);
      response.writeHead(404, { "content-type": "application/json" }).end(JSON.stringify(await get(request.url)));
    });
    const registry = await openRegistry(gateway.url.replace("//", "//ann:p%40ss@"));
    expect(await registry.schemaText(999_999)).toBeNull();
    expect([...seen]).toStrictEqual([`Basic ${btoa("ann:p@ss")}`]);
  });

  test("a registry that refuses connections is an error that names it, without its password", async () => {
    const { url, close } = await serve(() => {});
    close();
    const registry = await openRegistry(url.replace("//", "//user:hunter2@"));
    const reader = new Codec("tool-events", { registry, id: 1 });

    for (const attempt of [() => decode(reader, framed(2, Buffer.alloc(1))), () => openCodecs(registry)]) {
      await expect(attempt()).rejects.toThrow(new RegExp(`^Schema Registry at ${url}: .*ECONNREFUSED`));
    }
  });
});
