/** What a real OpenSearch cannot readily be made to say. The rest is in test/siem/receivers.long.ts. */
import { expect, test } from "vitest";
import { startReceiver } from "./testing/receiver.ts";
import { all, kindsOf, numbered, opened, running } from "./testing/sending.ts";

const idsIn = (body) => [...body.toString().matchAll(/^\{"create":\{"_id":"(.*)"\}\}$/gm)].map(([, id]) => id);
const results = (items) => ({ status: 200, body: { items: items.map((create) => ({ create })) } });
const storesAll = ({ body }) => results(idsIn(body).map(() => ({ status: 201 })));

async function started(answer, changes = {}) {
  const cluster = await running(
    startReceiver((request) => (request.method === "PUT" ? { status: 403 } : answer(request))),
  );
  return {
    cluster,
    sink: opened({ type: "elasticsearch", url: `${cluster.url}/es/`, format: "headgate", ...changes }),
  };
}

test.each([
  [{ api_key: "a2V5OnNlY3JldA==" }, "ApiKey a2V5OnNlY3JldA=="],
  [{ username: "ann@corp", password: "p:w" }, "Basic YW5uQGNvcnA6cDp3"],
  [{}, undefined],
])("with %o and no right to make the index, it asks once and writes anyway", async (login, authorization) => {
  const { cluster, sink } = await started(storesAll, login);
  for (const event of numbered(2)) expect(await sink.send([event])).toStrictEqual([{ kind: "delivered" }]);
  expect(
    cluster.requests.map(({ method, url, headers }) => [method, url.pathname, headers.authorization]),
  ).toStrictEqual([
    ["PUT", "/es/headgate", authorization],
    ["POST", "/es/headgate/_bulk", authorization],
    ["POST", "/es/headgate/_bulk", authorization],
  ]);
});

test("each document of a partial failure has its own result", async () => {
  const cases = [
    [201, undefined, "delivered"],
    [409, "version_conflict_engine_exception", "delivered"],
    [400, "document_parsing_exception", "rejected"],
    [400, "illegal_argument_exception", "deferred"],
    [403, "security_exception", "deferred"],
    [429, "es_rejected_execution_exception", "deferred"],
    [503, "unavailable_shards_exception", "deferred"],
  ];
  const { sink } = await started(() => results(cases.map(([status, type]) => ({ status, error: type && { type } }))));
  expect(kindsOf(await sink.send(numbered(cases.length)))).toStrictEqual(cases.map(([, , kind]) => kind));
});

test("a request that is too large is split", async () => {
  const { sink } = await started((request) => (idsIn(request.body).length > 3 ? { status: 413 } : storesAll(request)));
  const events = numbered(20);
  expect(kindsOf(await sink.send(events))).toStrictEqual(all(events, "delivered"));
});

test.each([results([{ status: 201 }]), { status: 200, body: "<html>" }])(
  "%j proves no delivery of two",
  async (parsedReply) => {
    const { sink } = await started(() => parsedReply);
    expect(kindsOf(await sink.send(numbered(2)))).toStrictEqual(["deferred", "deferred"]);
  },
);
