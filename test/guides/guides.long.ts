/** Runs each guide's commands against a real server. test/client/examples.long.ts checks the code that guides quote. */
import { randomUUID } from "node:crypto";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { describeWithServers, servers } from "@headgate/infra/testing";
import { expect, onTestFinished, test } from "vitest";
import { environmentIn, installClaude } from "../claude-code/support/claude.ts";
import { startModel } from "../claude-code/support/model.ts";
import { bash } from "../claude-code/support/project.ts";
import { followGuide, newScratch } from "./reader.ts";

test("guard your own agent", async () => {
  expect(await followGuide("own-agent", newScratch())).not.toContain("Ran paste_create");
});

test("guard Claude Code, with the real program and a scripted model", { timeout: 600_000 }, async () => {
  const [root, program, model] = [newScratch(), await installClaude(), await startModel()];
  onTestFinished(model.close);
  model.scripts.main = [bash("./report.sh"), bash("cat .env"), bash("./report.sh")];
  const env = { ...environmentIn(root, model.url), PATH: `${dirname(program)}:${process.env.PATH}` };
  await followGuide("claude-code", root, env);
  expect(model.results()).toStrictEqual([
    expect.stringContaining("The report ran."),
    expect.stringContaining("DB_PASSWORD=made-up-for-this-guide"),
    expect.stringMatching(/apr_\w+/),
  ]);
});

test("put MCP servers behind the gateway", async () => {
  const root = newScratch();
  await followGuide("mcp-gateway", root);
  expect(readdirSync(join(root, "clone/examples/gateway/website")).sort()).toStrictEqual([".gitignore", "hours.txt"]);
});

test("change a policy safely", async () => {
  const printed = await followGuide("change-a-policy", newScratch());
  // Both mails go out before the change and under the shadow, and only one after the change.
  expect(printed.match(/^Ran mail_send$/gm)).toHaveLength(5);
});

describeWithServers("on Kafka and Redis", () => {
  test("read decisions from Kafka", async () => {
    const printed = await followGuide("read-decisions", newScratch(), {
      HEADGATE_KAFKA_BROKERS: servers().kafkaBrokers.join(","),
      HEADGATE_REDIS_URL: servers().redisUrl,
      HEADGATE_TOPIC_PREFIX: `${randomUUID().slice(0, 8)}.`,
    });
    expect(printed.match(/^call\.\w+/gm)).toStrictEqual(["call.allow", "call.allow", "call.block", "call.allow"]);
  });
});
