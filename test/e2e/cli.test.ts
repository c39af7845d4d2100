import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { OPERATOR_KEY } from "../support/client.ts";
import { startServer } from "../support/server.ts";
import { policy, publish, readContract, textWithSsn } from "../support/story.ts";
import { describeApprovalCommands } from "./cli/approvals.ts";
import { describeAuditCommands } from "./cli/audit.ts";
import { describeMandateCommands } from "./cli/mandates.ts";
import { describeReplayCommands } from "./cli/replay.ts";
import { describeSelftest } from "./cli/selftest.ts";
import { describeSinkCommands } from "./cli/sinks.ts";
import { commandFor, failed, printed, runThroughRelay, startStandIn } from "./support/command.ts";
import { AUDIT, CHECK, POLICY, REGISTRY, stateOf } from "./support/http.ts";

// The command only speaks HTTP, so one mode is enough.
let server: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => {
  server = await startServer("embedded", { HEADGATE_ALLOWED_HOSTS: "127.0.0.1" });
});
afterAll(() => server?.remove());

const has = (part) => expect.stringContaining(part);
const matches = (pattern) => expect.stringMatching(pattern);
const scratch = (name) => join(server.env.HEADGATE_DATA_DIR, name);
const offline = commandFor({ url: "none", key: undefined });

async function newTenant(saved?: object) {
  const tenant = await server.admin.newTenant(saved);
  return { ...tenant, run: commandFor(tenant.admin) };
}

describe.concurrent("headgate hooks", () => {
  test("prints settings that name the keys' variables, and whose hooks the server answers", async () => {
    const { admin, run } = await newTenant();
    const { stdout } = await run("hooks --http --agent test-agent --vouch user unmarked");
    expect(stdout).not.toContain(admin.key);
    const { hooks, permissions } = JSON.parse(stdout);
    expect(permissions.deny).toContain("CronCreate");
    const keys = {};
    for (const [hook_event_name, [entry]] of Object.entries(hooks)) {
      const [{ url, headers, allowedEnvVars, onFailure }] = entry.hooks;
      keys[hook_event_name] = [headers["X-API-Key"], ...allowedEnvVars, onFailure];
      const input = { hook_event_name, session_id: "s", cwd: "/", prompt: "p", tool_name: "Read", tool_input: {} };
      const init = { method: "POST", headers: { ...headers, "X-API-Key": admin.key }, body: JSON.stringify(input) };
      expect(await (await fetch(url, init)).json()).toStrictEqual({});
    }
    const runtime = ["$HEADGATE_RUNTIME_KEY", "HEADGATE_RUNTIME_KEY"];
    expect(keys).toStrictEqual({
      UserPromptSubmit: ["$HEADGATE_HARNESS_KEY", "HEADGATE_HARNESS_KEY", undefined],
      PreToolUse: [...runtime, "block"],
      PreSkillShellCommand: [...runtime, "block"],
      PostToolUse: [...runtime, undefined],
      PostToolUseFailure: [...runtime, undefined],
    });
  });

  test("needs no key, and records no prompt unless it is asked to", async () => {
    const { stdout } = await commandFor({ url: server.admin.url, key: undefined })("hooks --fail-open");
    expect(stdout).not.toMatch(/UserPromptSubmit|onFailure/);
    expect(stdout).toContain("PreToolUse");
  });
});

describe.concurrent("headgate policy", () => {
  test("takes the template through put, get, delete, versions and rollback", async () => {
    const { admin, run } = await newTenant();
    const file = scratch("my policy.yaml");
    writeFileSync(file, (await offline("policy template --yaml")).stdout);
    expect(await run(["policy", "put", file])).toStrictEqual(
      printed("Version 1. Saved in monitor mode: it reports, and blocks nothing.\n"),
    );
    const saved = (await admin.ok("GET", POLICY)).policy;
    expect(await run("policy delete")).toStrictEqual(printed("The policy is removed.\n"));
    expect(await run("policy get")).toStrictEqual(failed(has("no policy is saved")));
    expect(await run("policy get 2")).toStrictEqual(failed("headgate: version 2 removed the policy\n"));
    expect(await run("policy rollback 1")).toStrictEqual(printed(has("Version 3.")));
    expect(JSON.parse((await run("policy get")).stdout)).toStrictEqual(saved);
    expect((await run("policy versions")).stdout).toMatch(/^VERSION .*\n3 .* restored 1\n2 .* deleted\n1 .* saved\n$/);
  });

  test("prints YAML that it reads back as the same policy", async () => {
    const rule = {
      tools: "a",
      param: "*",
      in: ["no", "off", "1", "“x”", "a\nb", "\u009b\u202e\u{e0041}"],
      exposure: "public",
    };
    const { admin, run } = await newTenant({ principal_scope: "off", exposure_rules: [rule] });
    const { stdout } = await run("policy get --yaml");
    expect(stdout).not.toMatch(/[\u009b\u202e]/);
    expect(JSON.parse((await offline("policy validate --json -", stdout)).stdout)).toStrictEqual(
      (await admin.ok("GET", POLICY)).policy,
    );
  });

  test("validate needs no server, and a warning does not fail it", async () => {
    expect(await offline("policy validate -", JSON.stringify({ ...policy, rules: [policy.rules[2]] }))).toStrictEqual(
      printed(
        "The policy is valid (mode: enforce, apps: 4, exposure rules: 2, rules: 1).\n",
        matches(/^warning: rules\[customers\]/),
      ),
    );
  });

  test("put lists every error, and saves nothing", async () => {
    const { admin, run } = await newTenant();
    expect(await run("policy put -", "mode: monitr\nenabled: 7")).toStrictEqual(
      failed(
        matches(
          /^headgate: standard input: invalid flow policy\n {2}line 2: enabled: .*\n {2}line 1: mode: .*'monitor'\?\n$/,
        ),
      ),
    );
    expect((await admin.ok("GET", POLICY)).version).toBe(0);
  });

  test("names a file that is missing, a folder or too large", async () => {
    writeFileSync(scratch("large"), " ".repeat(4 * 1024 * 1024 + 1));
    for (const [name, cause] of [
      ["absent", "there is no file at"],
      ["", "it is a folder"],
      ["large", "it is larger than 4194304"],
    ]) {
      expect(await offline(["policy", "validate", scratch(name)])).toStrictEqual(
        failed(has(`${scratch(name)}: ${cause}`)),
      );
    }
  });
});

describe.concurrent("the other commands", () => {
  test("simulate prints the verdict, and what would make it mislead", async () => {
    const { run } = await newTenant({ ...policy, mode: "monitor" });
    const answer = await run(
      'simulate github_create_repo --params {"private":false} --read drive_read --read driv_read',
    );
    expect(answer).toStrictEqual(
      printed(
        matches(/^block \(github, public destination\)\n {2}Cross-app flow blocked .*\n {2}confidential data .*\n$/),
        matches(/read by driv_read no classification.*\n.*monitor mode/),
      ),
    );
    const scenario = 'simulate send --route mail --params {"to":"a@b.example"} --read notes=PII,SSN --policy - --json';
    const routed = { ...policy, apps: { ...policy.apps, mail: { routes: "mail" } } };
    expect(JSON.parse((await run(scenario, JSON.stringify(routed))).stdout).result).toMatchObject({
      action: "block",
      message: has("[PII, SSN]"),
    });
    expect(await run("simulate x --params [1]")).toStrictEqual(failed(has("tool_params: must be a JSON object")));
  });

  test("session shows and clears", async () => {
    const { runtime, run } = await newTenant(policy);
    await runtime.output("a/b%", textWithSsn, readContract);
    expect((await run("session a/b%")).stdout).toMatch(
      /^RECORD .*\n\d+ +\S+Z +drive_read_file +drive +confidential +PII, SSN +observed +1\n$/,
    );
    expect(await commandFor(runtime)("session clear a/b%")).toStrictEqual(failed(has("This needs an admin key")));
    expect(await run("session clear a/b%")).toStrictEqual(printed("The session is cleared.\n"));
    expect(await run("session show a/b%")).toStrictEqual(printed(has("holds nothing")));
  });

  test("session dismisses the tags and repeats that it names", async () => {
    const { admin, runtime, run } = await newTenant(policy);
    for (let count = 0; count < 2; count++) await runtime.output("s", textWithSsn);
    const [{ record_id }] = await admin.records("s");
    const line = `session dismiss s ${record_id} --reason Invoice --tags SSN --repeats 2`;
    expect(await run(line)).toStrictEqual(printed("The finding is dismissed.\n"));
    expect(await admin.records("s")).toMatchObject([{ tags: ["PII"], repeats: 2 }]);
    expect(await run(line)).toStrictEqual(failed(has(`Record ${record_id} has no tag 'SSN'`)));
  });

  test("agents registers, lists and removes", async () => {
    const { runtime, run } = await newTenant();
    const action = () => runtime.action("s", readContract, { agent_key: "__proto__" });
    expect(await run("agents register __proto__ --tools mail_send,drive_*")).toStrictEqual(
      printed("Registered __proto__.\n"),
    );
    expect(await action()).toBe("pass");
    expect((await run("agents list")).stdout).toMatch(/^__proto__ +active +mail_send, drive_\*$/m);
    expect(await run("agents remove __proto__")).toStrictEqual(printed("Removed __proto__.\n"));
    expect(await action()).toBe("block");
  });

  test("keys prints a new secret alone on standard output, lists and revokes", async () => {
    const { admin, run } = await newTenant();
    const created = await run("keys create --agent test-agent");
    const [secret, id] = [created.stdout.trim(), /key_\w+/.exec(created.stderr)[0]];
    expect(await admin.as(secret).action("s", publish)).toBe("pass");
    expect(await run(`keys revoke ${secret}`)).toStrictEqual(
      failed("headgate: that is not a key's id: find it with `headgate keys list`\n"),
    );
    expect(await run(`keys revoke ${id}`)).toStrictEqual(printed(`Revoked ${id}.\n`));
    expect((await run("keys list")).stdout).toMatch(
      new RegExp(`^${id} +runtime +test-agent +test-agent +\\S+Z +\\S+Z$`, "m"),
    );
  });

  test("tenants creates and lists, with the operator's key", async () => {
    const run = commandFor(server.admin.as(OPERATOR_KEY));
    const { stdout } = await run("tenants create acme --name Acme");
    expect((await server.admin.as(stdout.trim()).ok("GET", "/v1/tenant/me")).tenant_id).toBe("acme");
    expect((await run("tenants list")).stdout).toMatch(/^acme +Acme +enforce /m);
  });

  test("keyring creates, adds and uses, and never overwrites", async () => {
    const file = scratch("new/keyring.json");
    const run = commandFor({}, { HEADGATE_KEYRING_FILE: file });
    const read = () => JSON.parse(readFileSync(file, "utf8"));
    expect(await run("keyring add")).toStrictEqual(failed(has(`there is no keyring at ${file}`)));
    await run("keyring create");
    const first = read();
    expect(await run("keyring create")).toStrictEqual(failed(has("exists")));
    expect(await run("keyring use 2")).toStrictEqual(failed(has("has keys 1, and no 2")));
    await run("keyring add");
    await run("keyring use 2");
    expect(read()).toStrictEqual({
      ...first,
      sealWith: "2",
      sealingKeys: { ...first.sealingKeys, 2: expect.any(String) },
    });
  });
});

describeApprovalCommands(newTenant);
describeMandateCommands(newTenant);
describeReplayCommands(newTenant, scratch);
describeAuditCommands(newTenant, scratch);
describeSinkCommands(newTenant);
describeSelftest(newTenant);

describe.concurrent("headgate demo", () => {
  const STORY = /1\. .* allowed\n2\. .* allowed\n3\. .* BLOCKED\n .*'confidential-to-public'.*\n4\. .* allowed\n/;

  async function expectNothingLeft(admin, policyLeft = null) {
    expect((await admin.ok("GET", POLICY)).policy).toStrictEqual(policyLeft);
    expect(Object.keys((await admin.ok("GET", REGISTRY)).agents)).toStrictEqual(["test-agent"]);
    // The demo's session is named as its agent is, and this policy would label anything that it still held.
    const { target } = (await admin.ok("GET", AUDIT)).entries.find(({ action }) => action === "agent.remove");
    await admin.savePolicy({ apps: { all: { tools: "*", classification: "internal" } } });
    expect(await admin.records(target)).toStrictEqual([]);
  }

  /** Runs the demo through a relay, which calls `meanwhile` before it passes on the second tool call. */
  function demoWith(admin, meanwhile) {
    let calls = 0;
    return runThroughRelay(admin, "demo", ({ url }, child) => url === CHECK && ++calls === 2 && meanwhile(child));
  }

  test("tells the story with real calls, blocks no other agent meanwhile, and leaves nothing", async () => {
    const { admin, runtime } = await newTenant();
    const actions = [];
    const result = await demoWith(admin, async () => {
      actions.push(await runtime.action("s", readContract), await runtime.action("s", publish));
    });
    expect(result).toStrictEqual(printed(matches(STORY)));
    expect(result.stdout).not.toContain("simulated");
    expect(actions).toStrictEqual(["pass", "pass"]);
    await expectNothingLeft(admin);
  });

  test("cleans up after Ctrl-C", async () => {
    const { admin } = await newTenant();
    expect(await demoWith(admin, (child) => child.kill("SIGINT"))).toMatchObject({
      code: 1,
      stderr: "headgate: interrupted\n",
    });
    await expectNothingLeft(admin);
  });

  test("keeps a policy that somebody saved meanwhile", async () => {
    const { admin } = await newTenant();
    await demoWith(admin, () => admin.savePolicy({ description: "real" }));
    await expectNothingLeft(admin, expect.objectContaining({ description: "real" }));
  });

  test.for(["PUT", "DELETE"])("keeps a policy that somebody saves just before its own %s", async (moment) => {
    const { admin } = await newTenant();
    const isMoment = ({ method, url }) => method === moment && url.startsWith(POLICY);
    await runThroughRelay(admin, "demo", (request) => isMoment(request) && admin.savePolicy({ description: "real" }));
    await expectNothingLeft(admin, expect.objectContaining({ description: "real" }));
  });

  test.for([
    ["has a policy of its own", POLICY, policy],
    ["is in monitor mode", "/v1/tenant/me", { mode: "monitor" }],
  ])("only simulates if the tenant %s", async ([why, path, body]) => {
    const { admin, run } = await newTenant();
    await admin.ok("PUT", path, body);
    const before = await stateOf(admin);
    const { stdout } = await run("demo");
    expect(stdout).toMatch(STORY);
    expect(stdout).toContain(`This tenant ${why}, so the calls were simulated`);
    expect(await stateOf(admin)).toStrictEqual(before);
  });
});

describe.concurrent("a failure exits with 1 and names its cause", () => {
  test.for([
    ["polcy", "Did you mean policy?"],
    ["keys list --jsno", "Did you mean --json?"],
    ["keys create --scope root", "Allowed choices are admin, approver, harness, runtime"],
    ["policy rollback latest", "A version is a whole number"],
    ["simulate x --params {", "option '--params <json>' argument '{' is invalid"],
    ["session clear ..", "'..' cannot be used as an id"],
    ["session dismiss s 7 --reason x --repeats all", "A count is a whole number"],
    ["keys list", "set HEADGATE_KEY"],
  ])("headgate %s", async ([line, cause]) => {
    expect(await offline(line)).toStrictEqual(failed(has(cause)));
  });

  test("with a wrong key, a mangled key or a URL with a password, and repeats no secret", async () => {
    const { url } = server.admin;
    for (const [target, cause] of [
      [{ url, key: "secret" }, "This API key is not known\n  Set HEADGATE_KEY"],
      [{ url, key: "secret\nsecret" }, "HEADGATE_KEY is not an API key"],
      [{ url: url.replace("//", "//me:secret@"), key: "k" }, "HEADGATE_URL must be like"],
    ]) {
      const result = await commandFor(target)("keys list");
      expect(result).toStrictEqual(failed(has(cause)));
      expect(result.stderr).not.toContain("secret");
    }
  });

  test("with another kind of server, whose redirect it does not follow, and with none", async () => {
    const other = await startStandIn(() => [307, "Moved", { location: `${server.admin.url}${POLICY}` }]);
    const run = commandFor({ url: other.url, key: server.admin.key });
    expect(await run("policy get")).toStrictEqual(failed(has("with status 307, and not as Headgate would")));
    await other.close();
    expect(await run("policy get")).toStrictEqual(failed(matches(/^headgate: no Headgate answers at .*ECONNREFUSED/)));
  });
});

describe.concurrent("control characters never reach the terminal", () => {
  const RAW = "\u001b[2J\u009b\r\n\u202e";
  const ESCAPED = "\\u001b[2J\\u009b\\u000d\\u000a\\u202e";

  test("from an agent's tool name, in a table or in JSON, which keeps its value", async () => {
    const { runtime, run } = await newTenant(policy);
    await runtime.check("s", { tool_name: `drive_${RAW}` });
    expect((await run("session s")).stdout).toContain(`drive_${ESCAPED}`);
    const { stdout } = await run("session s --json");
    expect(stdout).toMatch(/^[ -~\n]+$/);
    expect(JSON.parse(stdout).records[0].tool).toBe(`drive_${RAW}`);
  });

  test("from a server's refusal or note", async () => {
    const rogue = await startStandIn(({ method }) =>
      method === "GET" ? [403, JSON.stringify({ detail: RAW })] : [200, JSON.stringify({ version: 1, note: RAW })],
    );
    const run = commandFor({ url: rogue.url, key: "k" });
    const results = [await run("keys list"), await run("policy rollback 1")];
    await rogue.close();
    expect(results).toStrictEqual([failed(`headgate: ${ESCAPED}\n`), printed(`Version 1. ${ESCAPED}\n`)]);
  });
});
