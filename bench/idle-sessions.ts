/** What an idle session costs in Redis, with and without rules on origins, on its first day and after it. */
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { AGENT } from "../test/support/client.ts";

const SESSIONS = 2000;
const SESSIONS_AT_ONCE = 16;
/** The decider writes what has changed to Redis each second. */
const APPLIED_MS = 3000;

const PLAIN = {
  apps: { inbox: { tools: "inbox_*", untrusted: true }, crm: { tools: "crm_*", classification: "confidential" } },
  rules: [{ id: "inside", source: { apps: "crm" }, destination: { tools: "post" } }],
};
const ON_ORIGINS = {
  ...PLAIN,
  trusted_fields: [{ tools: "contacts", fields: "email" }],
  rules: [
    ...PLAIN.rules,
    {
      id: "known",
      after: "untrusted",
      destination: { tools: "mail_send" },
      when: { param: "to", not_from: ["prompt", "trusted"] },
    },
  ],
};

/** No word comes twice, so this needs more fingerprints than prose of that length. */
const words = (count: number, stem: string) =>
  Array.from({ length: count }, (_, n) => stem + String(n).replace(/\d/g, (digit) => "bcdfghjklm"[digit])).join(" ");

const CALLS = [
  ["inbox_list", {}, words(300, "list")],
  ["inbox_read", { id: "message-20481" }, words(300, "mail")],
  ["contacts", { name: "Kim" }, { email: "kim@globex.example" }],
  ["crm_get", { id: "account-77310" }, words(300, "record")],
  ["mail_send", { to: "kim@globex.example", body: `${words(100, "reply")} https://acme.example/offers/12` }, "Sent"],
] as const;

async function play(admin, hasPrompt: boolean) {
  const session_id = crypto.randomUUID();
  if (hasPrompt)
    await admin.ok("POST", "/v1/shield/session/prompt", { agent_key: AGENT, session_id, prompt: words(50, "ask") });
  for (const [tool_name, tool_params, output] of CALLS) {
    if ((await admin.action(session_id, { tool_name, tool_params })) !== "pass")
      throw new Error(`${tool_name} was stopped`);
    await admin.output(session_id, output, { tool_name, tool_params });
  }
}

export async function measureIdleSessions(stage) {
  const redis = new Redis((await stage.backends()).redisUrl);
  stage.keep({ stop: () => redis.disconnect() });
  const rows = [];
  for (const [name, policy] of Object.entries({ plain: PLAIN, origins: ON_ORIGINS })) {
    const { server, admin } = await stage.serve(["--kafka"], await stage.settings(`idle-${name}`, "kafka"));
    await admin.savePolicy(policy);
    const inTurn = async () => {
      for (let count = 0; count < SESSIONS / SESSIONS_AT_ONCE; count++) await play(admin, policy === ON_ORIGINS);
    };
    await Promise.all(Array.from({ length: SESSIONS_AT_ONCE }, inTurn));
    await sleep(APPLIED_MS);
    await server.stop();

    const hashes = await redis.keys(`headgate:idle-${name}.*`);
    async function bytesEach() {
      const sizes = await Promise.all(hashes.map((hash) => redis.memory("USAGE", hash, "SAMPLES", 0)));
      return Math.round(sizes.reduce((sum, size) => sum + size, 0) / SESSIONS);
    }
    const firstDay = await bytesEach();
    // The broker's clock cannot be moved, so this deletes what the decider would sweep away after a day.
    for (const hash of hashes) {
      const expired = (await redis.hkeys(hash)).filter((field) => field.includes("/Origins/origins/"));
      if (expired.length > 0) await redis.hdel(hash, expired);
    }
    rows.push({ policy: name, "Redis B, first day": firstDay, "Redis B, after it": await bytesEach() });
  }
  console.table(rows);
}
