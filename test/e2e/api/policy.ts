import { describe, expect, test } from "vitest";
import { FLOW, flowResult } from "../../support/client.ts";
import { mailIn, mailOut, policy, publish, readContract } from "../../support/story.ts";
import { KEYS, POLICY, refusal, SIMULATE, stateOf } from "../support/http.ts";

const invalid = { rulez: [], mode: "monitr" };
const invalidErrors = [
  expect.stringContaining("did you mean 'monitor'?"),
  expect.stringContaining("unknown field 'rulez'"),
];

export function describePolicy(newTenant) {
  describe("the policy", () => {
    test("is absent at first, holds once it is saved, and ends when it is deleted", async () => {
      const { id, admin, runtime } = await newTenant();
      const absent = { tenant_id: id, configured: false, enforced: false, globally_disabled: false, policy: null };
      expect(await runtime.ok("GET", POLICY)).toStrictEqual({ ...absent, version: 0 });
      await runtime.check("s", readContract);
      expect(await runtime.action("s", publish)).toBe("pass");

      const saved = await admin.savePolicy(policy);
      expect(saved).toMatchObject({ tenant_id: id, version: 1, policy: { ...policy, fail_closed: true } });
      expect(saved.policy).not.toHaveProperty("session_ttl_seconds");
      expect(await runtime.ok("GET", POLICY)).toStrictEqual({
        ...absent,
        configured: true,
        enforced: true,
        version: 1,
        policy: saved.policy,
      });
      expect(await runtime.action("s", publish)).toBe("block");

      expect(await admin.ok("DELETE", POLICY)).toStrictEqual({ tenant_id: id, deleted: true });
      expect(await admin.ok("DELETE", POLICY)).toStrictEqual({ tenant_id: id, deleted: false });
      expect(await runtime.ok("GET", POLICY)).toStrictEqual({ ...absent, version: 2 });
      expect(await runtime.action("s", publish)).toBe("pass");
    });

    test("is validated and saved alike when it is large enough for a worker thread", async () => {
      const { admin, runtime } = await newTenant();
      const filler = Array.from({ length: 100 }, (_, n) => ({
        ...policy.rules[0],
        id: `r${n}`,
        message: "x".repeat(400),
      }));
      const large = {
        ...policy,
        apps: { ...policy.apps, constructor: { tools: "odd_*" } },
        rules: [...policy.rules, ...filler],
      };
      const { errors } = await runtime.ok("POST", `${FLOW}/validate`, { ...large, mode: "enforec" });
      expect(errors).toStrictEqual([expect.stringContaining("did you mean 'enforce'?")]);
      expect((await admin.savePolicy(large)).policy.apps).toMatchObject({ constructor: { tools: ["odd_*"] } });
      await runtime.check("s", readContract);
      expect(await runtime.action("s", publish)).toBe("block");
    });

    test("judges nothing while it is disabled, and says so", async () => {
      const { admin, runtime } = await newTenant();
      expect((await admin.savePolicy({ ...policy, enabled: false })).note).toContain("disabled");
      await runtime.check("s", readContract);
      expect(await runtime.action("s", publish)).toBe("pass");
      expect(await admin.ok("GET", POLICY)).toMatchObject({ configured: true, enforced: false });
    });

    test("is refused with every error, and nothing changes", async () => {
      const { admin } = await newTenant(policy);
      const before = await stateOf(admin);
      const { status, json } = await admin.send("PUT", POLICY, invalid);
      expect([status, json.detail]).toStrictEqual([
        422,
        { message: "invalid flow policy", errors: expect.arrayContaining(invalidErrors) },
      ]);
      expect(await stateOf(admin)).toStrictEqual(before);
    });

    test("is validated without being saved, with 200 either way", async () => {
      const { runtime } = await newTenant();
      const validate = (body) => runtime.ok("POST", `${FLOW}/validate`, body);
      expect(await validate(invalid)).toStrictEqual({
        valid: false,
        errors: expect.arrayContaining(invalidErrors),
        problems: expect.arrayContaining(
          invalidErrors.map((message) => expect.objectContaining({ path: expect.any(Array), message })),
        ),
        warnings: [],
        policy: null,
      });
      const onlyExternal = { ...policy, rules: [policy.rules[2]] };
      expect(await validate(onlyExternal)).toMatchObject({
        valid: true,
        errors: [],
        warnings: [expect.stringContaining("rules[customers]")],
        policy: onlyExternal,
      });
      expect((await runtime.ok("GET", POLICY)).configured).toBe(false);
    });

    test("can start from the template, and be saved again as it was read", async () => {
      const { admin } = await newTenant();
      const first = await admin.savePolicy((await admin.ok("GET", `${FLOW}/template`)).policy);
      expect(first).toMatchObject({ warnings: [], policy: { mode: "monitor" } });
      expect((await admin.savePolicy(first.policy)).policy).toStrictEqual(first.policy);
    });
  });

  describe("policy versions", () => {
    test("record saves, removals and rollbacks, and a rollback holds at once", async () => {
      const { admin, runtime } = await newTenant(policy);
      const [{ key_id, name: key_name }] = (await admin.ok("GET", KEYS)).keys;
      await runtime.check("s", readContract);
      await admin.ok("DELETE", POLICY);
      expect(await admin.ok("POST", `${POLICY}/rollback`, { version: 1 })).toMatchObject({ version: 3, policy });
      expect(await runtime.action("s", publish)).toBe("block");
      expect((await runtime.ok("GET", `${POLICY}/versions`)).versions).toMatchObject([
        { version: 3, deleted: false, restored_from: 1, key_id, key_name },
        { version: 2, deleted: true, restored_from: null, key_id },
        { version: 1, deleted: false, restored_from: null, key_id },
      ]);
      expect(await runtime.ok("GET", `${POLICY}/versions/1`)).toMatchObject({ version: 1, policy });
      expect((await runtime.ok("GET", `${POLICY}/versions/2`)).policy).toBe(null);
      expect(await refusal(admin.send("POST", `${POLICY}/rollback`, { version: 2 }))).toMatch(/^409 Version 2 removed/);
      expect(await refusal(admin.send("POST", `${POLICY}/rollback`, { version: 4 }))).toMatch(/^404 Policy version 4/);
      // It would be stored where version 1 is.
      expect(await refusal(admin.send("GET", `${POLICY}/versions/1001`))).toMatch(/^404 Policy version 1001/);
    });

    test("change only from the version that `if_version` names, so one of several rivals wins", async () => {
      const { admin } = await newTenant();
      const rivals = [..."abcde"].map((description) => admin.send("PUT", `${POLICY}?if_version=0`, { description }));
      expect((await Promise.all(rivals)).map(({ status }) => status).sort()).toStrictEqual([200, 409, 409, 409, 409]);
      const changes = [
        ["PUT", POLICY, policy],
        ["POST", `${POLICY}/rollback`, { version: 1 }],
        ["DELETE", POLICY],
      ];
      for (const [index, [method, path, body]] of changes.entries()) {
        const send = (version) => admin.send(method, `${path}?if_version=${version}`, body);
        expect(await refusal(send(index))).toBe(
          `409 The policy is now at version ${index + 1}, and not ${index}. Nothing was changed.`,
        );
        expect([(await send("")).status, (await send(index + 1)).status]).toStrictEqual([422, 200]);
      }
      expect(await admin.ok("GET", POLICY)).toMatchObject({ version: 4, policy: null });
    });

    test("saved at the same moment each get their own number, and are listed in pages", async () => {
      const { admin } = await newTenant();
      const saves = await Promise.all([..."abcde"].map((description) => admin.savePolicy({ description })));
      for (const { version, policy } of saves) {
        expect((await admin.ok("GET", `${POLICY}/versions/${version}`)).policy).toStrictEqual(policy);
      }
      const first = await admin.ok("GET", `${POLICY}/versions?limit=3`);
      const second = await admin.ok("GET", `${POLICY}/versions?limit=3&before=${first.next}`);
      expect([first, second].map(({ versions }) => versions.map(({ version }) => version))).toStrictEqual([
        [5, 4, 3],
        [2, 1],
      ]);
      expect(second.next).toBe(null);
    });
  });

  describe("a simulation", () => {
    const sources = [{ tool_name: "drive_read_file" }];

    test("decides as enforcement does", async () => {
      const { runtime } = await newTenant(policy);
      const simulated = await runtime.ok("POST", SIMULATE, { ...publish, sources });
      await runtime.check("s", readContract);
      const { message, details } = flowResult(await runtime.check("s", publish));
      expect(simulated).toMatchObject({
        destination: details.destination,
        rules_matching_destination: ["never-publish", "regulated"],
        recorded_sources: [{ tool: "drive_read_file", evidence: "simulated", path: "simulate" }],
        decision: { action: "block", message, lineage: details.lineage },
        result: { action: "block", message },
      });
      expect(await runtime.ok("POST", SIMULATE, { ...mailIn, sources })).toMatchObject({
        decision: { action: "allow" },
        result: null,
      });
    });

    test("takes a policy, tags and a resource of its own, and ignores the policy's mode", async () => {
      const { runtime } = await newTenant();
      const exposure_rules = [{ apps: "mail", param: "$resource", equals: "everyone", exposure: "external" }];
      const scenario = {
        ...mailOut,
        resource: "everyone",
        sources: [{ tool_name: "notes_read", tags: ["SSN"] }],
        policy: { ...policy, exposure_rules, mode: "monitor", enabled: false },
      };
      expect(await runtime.ok("POST", SIMULATE, scenario)).toMatchObject({
        decision: { action: "block", violations: [{ rule_id: "regulated" }] },
        result: { action: "log" },
        note: expect.stringContaining("disabled"),
      });
    });

    test("needs a valid policy", async () => {
      const { runtime } = await newTenant();
      expect(await refusal(runtime.send("POST", SIMULATE, publish))).toMatch(/^404 No flow policy is saved/);
      expect(await refusal(runtime.send("POST", SIMULATE, { ...publish, policy: invalid }))).toMatch(/^422 .*'rulez'/);
    });
  });
}
