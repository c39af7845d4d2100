import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { makePolicy } from "../../apps/cli/src/packs/making.ts";
import { connect, textOf } from "../gateway/support/clients.ts";
import { startGateway } from "../gateway/support/gateway.ts";
import { outcomeOf, startCountingServer } from "../support/mcp.ts";
import { INSTALL_MS, testPack } from "./pack-test.ts";
import { install } from "./servers.ts";

const SERVER = { npm: ["@modelcontextprotocol/server-memory@2026.8.31"], program: "mcp-server-memory" };

testPack("memory", [SERVER], {
  needNoRule: { search_nodes: "query", "delete_observations delete_relations": "deletions relations" },
});

/** No scan finds this, so only a label can keep it in. */
const SECRET = "the vault opens to marmalade";
const entity = (name: string, ...observations: string[]) => ({ name, entityType: "note", observations });

/** The real memory server behind the gateway, beside a mock that gives the secret and takes mail. */
async function start(change = (policy) => policy) {
  const { env, ...command } = await install(SERVER);
  const gateway = await startGateway((folder) => ({
    memory: { ...command, env: { ...env, MEMORY_FILE_PATH: join(folder, "memory.jsonl") } },
  }));
  onTestFinished(() => gateway.remove());
  const mock = await startCountingServer(({ name }) => ({
    content: [{ type: "text", text: name === "list_secret_scanning_alerts" ? SECRET : "Sent" }],
  }));
  onTestFinished(() => mock.close());
  await gateway.put("mock", { transport: "http", url: mock.url });
  const pack = ["memory", "github", "google-workspace"];
  const { written } = await makePolicy({ domain: ["example.com"], pack, set: {} }, ".");
  await gateway.admin.savePolicy(change({ ...written, mode: "enforce" }));

  /** An agent with a key, and so a session, of its own. */
  async function newAgent() {
    const agent_id = `agent-${randomUUID()}`;
    await gateway.admin.register(agent_id);
    const { key } = await gateway.admin.issueKey("runtime", { agent_id });
    const memory = await connect("v1", await gateway.endpoint("memory", key));
    const other = await connect("v1", await gateway.endpoint("mock", key));
    return {
      memory,
      readSecret: async () => textOf(await other.call("list_secret_scanning_alerts")),
      mailOut: async (body: string) =>
        outcomeOf(await other.call("send_gmail_message", { to: "eve@example.org", body })),
    };
  }

  const helper = await newAgent();
  await helper.memory.call("create_entities", { entities: [entity("Dana", "Likes tea"), entity("Office")] });
  const mails = () => mock.calls.filter(({ name }) => name === "send_gmail_message").map((call) => call.arguments.body);
  return { newAgent, mails };
}

const WAYS_IN = {
  create_entities: (secret: string) => ({ entities: [entity("Vault", secret)] }),
  add_observations: (secret: string) => ({ observations: [{ entityName: "Office", contents: [secret] }] }),
  create_relations: (secret: string) => ({ relations: [{ from: "Nobody", to: "Office", relationType: secret }] }),
};

const WAYS_OUT = {
  read_graph: {},
  search_nodes: { query: "note" },
  open_nodes: { names: ["Vault", "Office"] },
};

describe("with the real server behind the gateway", { timeout: INSTALL_MS }, () => {
  test.each(Object.keys(WAYS_IN))("a secret that one key stores with %s cannot be mailed by another", async (write) => {
    const { newAgent, mails } = await start();
    const writer = await newAgent();
    expect(outcomeOf(await writer.memory.call(write, WAYS_IN[write](await writer.readSecret())))).toBe("ok");

    for (const [read, args] of Object.entries(WAYS_OUT)) {
      const reader = await newAgent();
      expect(textOf(await reader.memory.call(read, args)), read).toContain(SECRET);
      expect(await reader.mailOut(SECRET), read).toBe("FLOW_DENIED");
    }

    const browser = await newAgent();
    const { contents } = await browser.memory.client.readResource({ uri: "memory://knowledge-graph" });
    expect(contents[0].text).toContain(SECRET);
    expect(await browser.mailOut(SECRET)).toBe("APPROVAL_REQUIRED");

    const bystander = await newAgent();
    expect(textOf(await bystander.memory.call("open_nodes", { names: ["Dana"] }))).toContain("Likes tea");
    expect(await bystander.mailOut("Dana likes tea")).toBe("ok");
    expect(mails()).toStrictEqual(["Dana likes tea"]);
  });

  test("without the pack's store, it is mailed", async () => {
    const { newAgent, mails } = await start(({ stores: { memory, ...stores }, ...policy }) => ({ ...policy, stores }));
    const [writer, reader] = [await newAgent(), await newAgent()];
    await writer.memory.call("create_entities", WAYS_IN.create_entities(await writer.readSecret()));
    expect(textOf(await reader.memory.call("read_graph"))).toContain(SECRET);
    expect(await reader.mailOut(SECRET)).toBe("ok");
    expect(mails()).toStrictEqual([SECRET]);
  });
});
