/** Installs Headgate outside the checkout, from its tarball and from git, and has each copy block the leak. */
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT } from "../../scripts/output.ts";
import { loadConsole } from "../e2e/support/console.ts";
import { Client } from "../support/client.ts";
import { launch, urlOf } from "../support/process.ts";
import { mailOut, policy, publish, readContract, textWithSsn } from "../support/story.ts";
import { expectClientToWork } from "./client.ts";

const scratch = mkdtempSync(join(tmpdir(), "headgate-package-"));

async function npm(args: string[], cwd: string): Promise<string> {
  const { code, stdout, stderr } = await launch("npm", args, {}, cwd).exited;
  assert.equal(code, 0, `npm ${args.join(" ")} failed:\n${stderr}`);
  return stdout;
}

async function expectToServeConsole(url: string) {
  const addresses = [...(await loadConsole(url)).keys()];
  for (const ending of [".js", ".css", ".svg"])
    assert.ok(
      addresses.some((address) => address.endsWith(ending)),
      `the console has no ${ending} file`,
    );
}

async function expectToBlockTheLeak(project: string, args: string[]) {
  const env = { HEADGATE_PORT: "0", HEADGATE_DATA_DIR: join(project, `data${args.length}`) };
  const server = launch(join(project, "node_modules/.bin/headgate"), args, env, project);
  try {
    const url = await urlOf(server);
    const [, adminKey, runtimeKey] = await server.prints(/Admin key: +(\S+)\s+Runtime key: +(\S+)/);
    const [admin, agent] = [new Client(url, adminKey), new Client(url, runtimeKey)];
    await admin.register();
    await admin.savePolicy(policy);
    const actions = [];
    for (const call of [publish, readContract, publish, mailOut]) actions.push(await agent.action("session", call));
    await agent.output("session", textWithSsn);
    actions.push(await agent.action("session", mailOut));
    assert.deepEqual(actions, ["pass", "pass", "block", "pass", "block"]);
    assert.equal((await admin.ok("GET", "/v1/tenant/me/audit?action=block")).events.length, 2);
    await expectClientToWork(project, url, runtimeKey);
    await expectToServeConsole(url);
  } finally {
    await server.stop();
  }
}

async function expectToRunPacks(project: string) {
  for (const command of [
    "init --domain example.com --pack github,slack,git,memory",
    "policy test node_modules/headgate/policies/packs/slack.test.yaml",
  ]) {
    await npm(["exec", "--no", "--", "headgate", ...command.split(" ")], project);
  }
}

async function tryInstall(name: string, source: string) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), "{}");
  await npm(["install", "--no-audit", source], project);
  await expectToRunPacks(project);
  await expectToBlockTheLeak(project, ["serve"]);
  await expectToBlockTheLeak(project, ["serve", "--kafka"]);
  console.log(
    `Installed from ${name}: it serves the API and the console in both modes, and blocks the leak, also through its client`,
  );
}

try {
  const packed = await npm(["pack", "--silent", "--pack-destination", scratch], ROOT);
  await tryInstall("tarball", join(scratch, packed.trim().split("\n").at(-1)));
  await tryInstall("git", `git+${pathToFileURL(ROOT).href.replace(/\/$/, "")}`);
} finally {
  rmSync(scratch, { recursive: true });
}
