import { compilePolicy, planMasking, validatePolicy } from "@headgate/policy";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stateLimits } from "../limits.ts";
import { Scene } from "../testing/scene.ts";
import { overdue } from "../testing/steps.ts";

const credentials = { param: "path", matches: "\\.env$", classification: "restricted" };
const policy = {
  apps: { files: { tools: ["open", "edit", "run"], classification: "internal" } },
  resources: [
    { tools: ["open", "edit"], ...credentials, untrusted: true, mask_values: true },
    { tools: "open", param: "path", matches: "^/hr/", classification: "confidential" },
    { tools: "open", param: "path", matches: "\\.p12$", classification: "restricted" },
    { tools: "run", ...credentials, param: "command", as: "shell_reads", mask_values: true },
    { tools: ["crm_get", "run"], mask_tags: ["credit_card", "SSN"] },
  ],
  stores: { disk: { writes: { tools: "edit", param: "path" }, reads: { tools: "open", param: "path" } } },
  rules: [
    { id: "secret", source: { classifications: "restricted" }, destination: { tools: "post" } },
    { id: "private", source: { classifications: "confidential" }, destination: { tools: "post" } },
    { id: "risk", after: "untrusted", destination: { tools: "pay" } },
  ],
};

const MASKED = { values: 2, findings: [], originalTags: ["secret"], failure: null };
const FAILED = { ...MASKED, values: null, failure: "the output is not text" };
const env = (toolCallId, more = {}) => ({ params: { path: "/app/.env" }, toolCallId, ...more });
const ask = (scene, options, tool = "open") => scene.verdict(tool, options.params, options);
const answer = (scene, options, masking = MASKED) => scene.output("open", "A=1", { ...options, masking });

describe("a label that masking lifts", () => {
  test("stands from the call until the masked output is recorded", () => {
    const scene = new Scene(policy);
    ask(scene, env("1"));
    expect(scene.fired("post")).toStrictEqual(["secret"]);
    expect(answer(scene, env("1")).fired("post")).toStrictEqual([]);
  });

  test("leaves the read untrusted, and leaves the labels of other entries", () => {
    const scene = new Scene(policy).read("open", "A=1", { params: { path: "/hr/.env" }, masking: MASKED });
    expect([scene.fired("post"), scene.fired("pay")]).toStrictEqual([["private"], ["risk"]]);
  });

  test.each([
    ["is not masked", null],
    ["could not be masked", FAILED],
    ["has only its findings masked", { ...MASKED, values: null }],
  ])("stays if the output %s, even if a masked one follows", (_, masking) => {
    const scene = new Scene(policy).read("open", "A=1", env("1", { masking }));
    expect(answer(scene, env("1")).fired("post")).toStrictEqual(["secret"]);
  });

  test.each([
    ["another call", env("2")],
    ["another agent", env("1", { agent: "other" })],
    ["no agent", env("1", { agent: "" })],
  ])("is not lifted by the masked output of %s", (_, other) => {
    const scene = new Scene(policy);
    ask(scene, env("1"));
    expect(answer(scene, other).fired("post")).toStrictEqual(["secret"]);
  });

  test("of a call with no id is lifted by an output with the same arguments", () => {
    const scene = new Scene(policy);
    ask(scene, env(""));
    expect(answer(scene, env("made up by the front")).fired("post")).toStrictEqual([]);
  });

  test("is lifted for the principal too, but not by another session's call of the same id", () => {
    const scene = new Scene(policy);
    const inSession = (session) => env("1", { user: "ann", session });
    for (const session of ["a", "b"]) ask(scene, inSession(session));
    answer(answer(scene, inSession("a")), inSession("a"));
    expect(scene.fired("post", {}, inSession("c"))).toStrictEqual(["secret"]);
    expect(answer(scene, inSession("b")).fired("post", {}, inSession("c"))).toStrictEqual([]);
  });

  test("gives way to the tag of a late scan", () => {
    const scene = new Scene(policy);
    ask(scene, env("1"));
    const scan = { sender: "recorder", number: 1 };
    scene.after(overdue("open", scan, env("1", { masking: MASKED })));
    expect(scene.driver.session().map(({ classification, tags }) => [classification, tags])).toStrictEqual([
      ["internal", []],
      ["internal", ["unscanned"]],
    ]);
  });

  test("stays once too many calls wait", () => {
    const scene = new Scene(policy);
    const calls = Array.from({ length: stateLimits.awaitedCallsMax + 1 }, (_, id) => env(`${id}`));
    for (const each of calls) ask(scene, each);
    for (const each of calls) answer(scene, each);
    expect(scene.fired("post")).toStrictEqual(["secret"]);
  });

  test("is not written to a store by an edit of the file", () => {
    const scene = new Scene(policy).read("edit", "A=1", env("1", { masking: MASKED }));
    scene.read("open", "A=1", env("2", { masking: MASKED, session: "later" }));
    expect(scene.fired("post", {}, { session: "later" })).toStrictEqual([]);
  });

  test("stays for a shell command, as do the tags of what was masked", () => {
    const scene = new Scene(policy);
    scene.read("run", "A=1", { params: { command: "base64 .env" }, masking: MASKED });
    const findings = { ...MASKED, values: null, originalTags: ["SSN"] };
    scene.read("run", "masked", { params: { command: "./report" }, masking: findings, session: "s2" });
    expect([scene.fired("post"), scene.fired("post", {}, { session: "s2" })]).toStrictEqual([["secret"], ["secret"]]);
  });

  test("holds exactly while some read has not been answered by a masked output, in any order", () => {
    const move = fc.record({ kind: fc.constantFrom("call", "masked", "masked", "plain", "p12"), id: fc.nat(2) });
    const holdsAsTheModelSays = (moves) => {
      const scene = new Scene(policy);
      const waiting = [0, 0, 0];
      let wasSeen = false;
      for (const { kind, id } of moves) {
        if (kind === "call") ask(scene, env(`${id}`));
        else if (kind === "p12") ask(scene, { params: { path: "/a.p12" }, toolCallId: `${id}` });
        else answer(scene, env(`${id}`), kind === "masked" ? MASKED : null);
        waiting[id] = Math.max(0, waiting[id] + Number(kind === "call") - Number(kind === "masked"));
        wasSeen ||= kind === "plain" || kind === "p12";
        expect(scene.fired("post")).toStrictEqual(wasSeen || waiting.some(Boolean) ? ["secret"] : []);
      }
    };
    fc.assert(fc.property(fc.array(move, { maxLength: 8 }), holdsAsTheModelSays), { seed: 16, numRuns: 150 });
  });
});

describe("a placeholder in a call", () => {
  test.each([
    { content: "A=<headgate:masked>\nB=2" },
    { edits: [{ newText: "A=&lt;headgate:masked&gt;" }] },
    { fields: '{"ssn":"\\u003cheadgate:masked\\u003e"}' },
  ])("is blocked in any session, with advice: %j", (params) => {
    const { allowed, flow } = new Scene(policy).verdict("save", params);
    expect([allowed, flow.violations]).toMatchObject([
      false,
      [{ ruleId: "masked_values", advice: expect.stringContaining("edit or add single lines") }],
    ]);
  });

  test("is found under a repeated key, which by itself is no placeholder", () => {
    const saving = (first) => new Scene(policy).fired("save", { content: `{"//":"${first}","name":"x","//":"b"}` });
    expect([saving("a"), saving("\\u003cheadgate\\u003amasked>")]).toStrictEqual([[], ["masked_values"]]);
  });

  test("means nothing to a policy that masks nothing, and a rule of the same id takes the built-in one's place", () => {
    const params = { content: "<headgate:masked>" };
    expect(new Scene({ rules: policy.rules }).fired("save", params)).toStrictEqual([]);
    const when = { param: "content", matches: "headgate:masked" };
    const own = new Scene({
      ...policy,
      rules: [{ id: "masked_values", after: "anything", destination: { tools: "save" }, when }],
    });
    expect([own.fired("save", params), own.fired("chat", params)]).toStrictEqual([["masked_values"], []]);
  });
});

describe("the policy", () => {
  const asked = (tool, args) => planMasking(compilePolicy(validatePolicy(policy).policy).forTool(tool, ""), args);

  test("asks for masking by the call's arguments, and for all of it where they are missing", () => {
    expect(asked("open", { path: "/app/README" })).toBe(null);
    expect(asked("open", { path: "/app/.env" })).toStrictEqual({ values: true, tags: [] });
    expect(asked("open", null)).toStrictEqual({ values: true, tags: [] });
    expect(asked("crm_get", {})).toStrictEqual({ values: false, tags: ["SSN", "credit_card"] });
  });

  test.each([
    [{ mask_tags: "ssn" }, /mask_tags\[0\]: the scan finds no tag 'ssn'.*did you mean 'SSN'/],
    [{ mask_tags: "SSN, PII" }, /the scan finds no tag 'SSN, PII'/],
    [{ mask_values: true, access: "send" }, /nothing to mask/],
    [{ mask_values: true, result: "kind", equals: "key" }, /cannot test `result`/],
    [{ mask_values: false }, /needs a label/],
  ])("refuses an entry that could mask nothing: %j", (fields, error) => {
    expect(validatePolicy({ resources: [{ tools: "open", ...fields }] }).errors).toStrictEqual([
      expect.stringMatching(error),
    ]);
  });
});
