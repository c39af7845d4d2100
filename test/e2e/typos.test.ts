import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { AGENT, FLOW } from "../support/client.ts";
import { startServer } from "../support/server.ts";
import { policy } from "../support/story.ts";
import { commandFor, failed } from "./support/command.ts";
import { MANDATES, POLICY, REGISTRY, REPLAYS, RUNS, SHADOW, SIMULATE, SINKS } from "./support/http.ts";

// A typo is refused before anything reaches the log, so one mode is enough.
let server: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => {
  server = await startServer("embedded", { HEADGATE_ALLOWED_HOSTS: "127.0.0.1" });
});
afterAll(() => server?.remove());

const has = (part) => expect.stringContaining(part);
const slipped = {
  ...policy,
  apps: { ...policy.apps, drive: { tools: "drive_*, gdrive_*", classification: "confidential" } },
};
const SLIP = `apps.drive.tools[0]: 'drive_*, gdrive_*' is read as one name; did you mean the list ["drive_*", "gdrive_*"]?`;
const settings = { type: "slack", url: "http://127.0.0.1:9/hook" };

/** The place and the message of a request's one problem. */
async function problemOf(answer) {
  const { status, json } = await answer;
  expect(status).toBe(422);
  expect(json.detail).toHaveLength(1);
  return `${json.detail[0].loc.slice(1).join(".")}: ${json.detail[0].msg}`;
}

describe.concurrent("a typo", () => {
  test("in a policy is refused by every route that takes one", async () => {
    const { admin } = await server.admin.newTenant();
    for (const [method, path, body] of [
      ["PUT", POLICY, slipped],
      ["PUT", SHADOW, { policy: slipped }],
      ["POST", REPLAYS, { policy: slipped }],
      ["POST", SIMULATE, { policy: slipped, tool_name: "t" }],
    ]) {
      const { status, json } = await admin.send(method, path, body);
      expect([status, json.detail?.errors]).toStrictEqual([422, [SLIP]]);
    }
    expect(await admin.ok("POST", `${FLOW}/validate`, slipped)).toMatchObject({ valid: false, errors: [SLIP] });
  });

  test("in a mandate, a run or a delegation is refused", async () => {
    const { admin } = await server.admin.newTenant(policy);
    const terms = { agentId: AGENT, purposeId: "p", permissions: ["*"] };
    const issuing = (fields) => problemOf(admin.send("POST", MANDATES, { ...terms, ...fields }));
    const both = 'did you mean the list ["tool_a", "tool_b"]?';
    expect(await issuing({ permissions: ["tool_a, tool_b"] })).toBe(
      `permissions.0.tool: 'tool_a, tool_b' is read as one name (if that is its real name, write "tool_a[,][ ]tool_b"); ${both}`,
    );
    expect(await issuing({ budgets: [{ tool: "tool_a, tool_b", maxCalls: 1 }] })).toMatch(
      /; a budget has one pattern, so write one budget for each name, or a prefix that ends in \*$/,
    );
    expect(await issuing({ permissions: ["a_*, b_*"] })).toContain('["a_*", "b_*"]');
    for (const field of ["tool", "route", "action", "resourceKind"]) {
      expect(await issuing({ budgets: [{ [field]: "tool_a; tool_b", maxCalls: 1 }] })).toMatch(`budgets.0.${field}: `);
    }
    expect(await issuing({ permissions: ["mail_send"], budgets: [{ tool: "Mail_send", maxCalls: 1 }] })).toBe(
      "budgets.0: it counts no call that the mandate permits, so it limits nothing; did you mean 'mail_send'?",
    );

    const { mandate } = await admin.ok("POST", MANDATES, { ...terms, budgets: [{ tool: "Send Email", maxCalls: 1 }] });
    const runs = `${MANDATES}/${mandate.mandateId}/runs`;
    const { run } = await admin.ok("POST", runs, {});
    for (const path of [runs, `${RUNS}/${run.runId}/delegate`]) {
      expect(await problemOf(admin.send("POST", path, { requestedPermissions: ["tool_a tool_b"] }))).toContain(both);
    }
  });

  test("does not keep a mandate from naming a real tool exactly", async () => {
    const { admin } = await server.admin.newTenant(policy);
    const permissions = ["Slack - Send Message", "C# compile", "Read[,] then write"];
    const budgets = permissions.map((tool) => ({ tool, maxCalls: 1 }));
    const { mandate } = await admin.ok("POST", MANDATES, { agentId: AGENT, purposeId: "p", permissions, budgets });
    for (const patterns of [mandate.grantedPermissions, mandate.budgets])
      expect(patterns.map(({ tool }) => tool)).toStrictEqual([
        "Slack - Send Message",
        "C# compile",
        "Read, then write",
      ]);
  });

  test.for([
    [{ tools: ["a_*, b_*"] }, 400, 'tools[0]: \'a_*, b_*\' is read as one name; did you mean the list ["a_*", "b_*"]?'],
    [{ tools: ["-drive_*"] }, 400, "did you mean 'drive_*'?"],
    [{ role_permissions: { analyst: ["a\u200b"] } }, 400, "role_permissions.analyst[0]: 'a\\u200b' holds"],
    [{ role_permissions: { "analyst, admin": ["a"] } }, 400, '["analyst", "admin"]'],
    [{ tools: ["*"], rolePermissions: { analyst: ["a"] } }, 422, "did you mean 'role_permissions'?"],
    [{ tools: ["*"], roles: { analyst: ["a"] } }, 422, "did you mean 'role_permissions'?"],
    [{ Status: "disabled" }, 422, "did you mean 'status'?"],
  ])("in an agent is refused: %j", async ([profile, code, meaning]) => {
    const { admin } = await server.admin.newTenant();
    for (const [method, path] of [
      ["POST", REGISTRY],
      ["PUT", `${REGISTRY}/${AGENT}`],
    ]) {
      const { status, json } = await admin.send(method, path, { agent_id: "new", ...profile });
      expect([status, json.detail?.[0].msg ?? json.detail]).toStrictEqual([code, has(meaning)]);
    }
  });

  test("is not seen in an agent's other fields, or in a role that is a directory's name", async () => {
    const { admin } = await server.admin.newTenant();
    const role_permissions = { "Data Analyst": ["a"], "CN=Sales,OU=Groups": ["b"] };
    const { agent } = await admin.register("new", { role_permissions, owner: "ann", created_at: 1, agent_type: "x" });
    expect(agent.role_permissions).toStrictEqual(role_permissions);
  });

  test("in a sink's filter is refused, when it is saved and when it is changed", async () => {
    const { admin } = await server.admin.newTenant();
    await admin.ok("PUT", `${SINKS}/s`, { settings, enabled: false });
    const filter = { actions: ["Blocked"] };
    const expected = "filter.actions.0: no event has the action 'Blocked'; did you mean 'block'?";
    expect(await problemOf(admin.send("PUT", `${SINKS}/s`, { settings, enabled: false, filter }))).toBe(expected);
    expect(await problemOf(admin.send("PATCH", `${SINKS}/s`, { filter }))).toBe(expected);
  });

  test.for([
    [
      "policy put -",
      "apps:\n  a:\n    tools:\n      - a_*\n        - b_*",
      "line 4: tools: these lines are read as one",
    ],
    ["policy put -", JSON.stringify(slipped), SLIP],
    [
      "sinks put s -",
      `settings: ${JSON.stringify(settings)}\nfilter:\n  actions:\n    - block, allow`,
      '["block", "allow"]',
    ],
    [
      `mandates issue --agent ${AGENT} --purpose p --tools * --budget tool_a,tool_b=1`,
      undefined,
      "write one budget for each name",
    ],
    ["init --domain acme.com --pack slack --set shared_channels=C01;C02 --out -", undefined, "is read as one value"],
    ["init --domain acme.com --pack filesystem --set own_folders=/a:/b --out -", undefined, "is read as one value"],
    ["policy test -", "stories:\n  s:\n    - call: t\n      tags: PII, SSN\n      expect: allow", '["PII", "SSN"]'],
  ])("is refused by headgate %s", async ([line, input, meaning]) => {
    const { admin } = await server.admin.newTenant();
    expect(await commandFor(admin)(line, input)).toMatchObject({
      ...failed(has(meaning)),
      code: expect.toBeOneOf([1, 2]),
    });
  });

  test("is not seen in a name with a space, which survives policy get and policy put", async () => {
    const { admin } = await server.admin.newTenant({ apps: { mail: { tools: "Send Email" } } });
    const run = commandFor(admin);
    await run("policy put -", (await run("policy get --yaml")).stdout);
    expect(await admin.ok("GET", POLICY)).toMatchObject({
      version: 2,
      policy: { apps: { mail: { tools: ["Send Email"] } } },
    });
  });
});
