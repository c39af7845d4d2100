import { LOG_LEVEL_META_KEY } from "@modelcontextprotocol/client";
import { afterAll, beforeAll, expect, test } from "vitest";
import { connect, textOf } from "./support/clients.ts";
import { startFixture } from "./support/fixture.ts";
import { type Gateway, SOON, startGateway } from "./support/gateway.ts";

const uri = "test://watched-resource";
const fixtures = {};
let gateway: Gateway;

beforeAll(async () => {
  gateway = await startGateway();
  for (const era of ["modern", "legacy"]) {
    fixtures[era] = await startFixture(era);
    await gateway.put(era, { url: fixtures[era].url, headers: { "x-upstream-key": "its own" } });
  }
});
afterAll(() => Promise.all([gateway.remove(), fixtures.modern.close(), fixtures.legacy.close()]));

test("directly, neither era of client reaches a server of the other", async () => {
  await expect(connect("v1", fixtures.modern)).rejects.toThrow(/protocol version/i);
  await expect(connect("pinned", fixtures.legacy)).rejects.toThrow(/negotiation failed/);
});

test.each([
  ["v1", "modern"],
  ["pinned", "modern"],
  ["pinned", "legacy"],
])("the %s client uses all of a server that is only %s", async (kind, era) => {
  const endpoint = await gateway.endpoint(era);
  const { client, call, watch, heard, isModern } = await connect(kind, endpoint);
  expect((await client.readResource({ uri })).contents[0].text).toBe("Watched");
  expect(textOf(await call("test_custom_headers", { region: "Åland" }))).toBe("In Åland");
  await expect(call("unknown")).rejects.toMatchObject({ code: -32602 });

  const progress = [];
  await call("test_tool_with_progress", {}, { onprogress: (step) => progress.push(step.progress) });
  expect(progress).toStrictEqual([0, 50, 100]);
  for (const level of ["error", "info"]) {
    if (!isModern) await client.setLoggingLevel(level);
    await call("test_tool_with_logging", {}, {}, isModern ? { [LOG_LEVEL_META_KEY]: level } : undefined);
  }
  expect(heard("message").map(({ data }) => data)).toStrictEqual(["Step 0", "Step 1", "Step 2"]);

  const answers = textOf(await call("test_input_required_result_multiple_inputs"));
  for (const part of ["state-ok", "Ada", "You said", "file:///project"]) expect(answers).toContain(part);
  expect(textOf(await call("test_input_required_result_multi_round"))).toContain("step2");
  expect((await client.getPrompt({ name: "test_input_required_result_prompt" })).messages[0].content.text).toContain(
    "Ada",
  );

  await watch(uri);
  await call("touch_resource", { uri });
  await call("test_trigger_tool_change");
  await expect
    .poll(() => [heard("resources/updated").length, heard("tools/list_changed").length], SOON)
    .toStrictEqual([1, 1]);

  expect(fixtures[era].headers.at(-1)["x-upstream-key"]).toBe("its own");
  expect(JSON.stringify(fixtures[era].headers)).not.toContain(endpoint.key);
});

test("a resource stops counting towards the limit when its stream closes", async () => {
  const { client } = await connect("pinned", await gateway.endpoint("legacy"));
  const listen = (uris) => client.listen({ resourceSubscriptions: uris });
  const taken = async (uris) => (await listen(uris)).honoredFilter.resourceSubscriptions ?? [];
  const full = await listen(Array.from({ length: 100 }, (_, index) => `test://${index}`));
  expect(await taken([uri, "test://0"])).toStrictEqual(["test://0"]);
  await full.close();
  await expect.poll(() => taken([uri]), { ...SOON, interval: 500 }).toStrictEqual([uri]);
});
