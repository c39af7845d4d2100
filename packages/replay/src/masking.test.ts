import { describe, expect, test } from "vitest";
import { policyOf, Scene } from "../../engine/src/testing/scene.ts";
import { changesIn, entriesIn, entriesOf, exportOf, reportOf, tenantMode, unknownsIn } from "./testing/replaying.ts";

const entry = { tools: "open", param: "path", matches: "\\.env$", classification: "restricted" };
const rules = [{ id: "leak", source: { min_classification: "confidential" }, destination: { tools: "post" } }];
const plain = { resources: [entry], rules };
const masking = {
  resources: [
    { ...entry, mask_values: true },
    { tools: "crm_get", mask_tags: "SSN" },
  ],
  rules,
};
const candidate = (fields) => JSON.parse(policyOf(fields).body.document);

const env = { params: { path: "/app/.env" }, toolCallId: "1" };
const VALUES = { values: 2, findings: [], originalTags: [], failure: null };
const FINDINGS = { values: null, findings: [{ tag: "SSN", count: 1 }], originalTags: ["SSN"], failure: null };

/** A read, and then a post. */
function history(policy, tool, options) {
  const scene = new Scene(policy).read(tool, "text", options);
  scene.verdict("post");
  return entriesOf(scene.driver);
}

describe.each([
  ["from the log", (entries) => entries],
  ["from an export", (entries) => entriesIn(exportOf(entries))],
])("a replay %s", (_, carried) => {
  const replayed = (entries, policy, question = {}) => {
    const report = reportOf(carried(entries), { policy: policy && candidate(policy), ...question });
    return [changesIn(report), unknownsIn(report).masking_assumed ?? 0];
  };

  test.each([
    ["values", "open", { ...env, masking: VALUES }],
    ["findings", "crm_get", { masking: FINDINGS }],
  ])("of masked %s is exact, and shows what a policy without masking would have stopped", (_, tool, options) => {
    const entries = history(masking, tool, options);
    expect(replayed(entries, null)).toStrictEqual([[], 0]);
    expect(replayed(entries, masking)).toStrictEqual([[], 0]);
    expect(replayed(entries, plain)).toStrictEqual([["s1 post newly_blocked"], 0]);
  });

  test("of an output that was masked for want of its arguments is exact", () => {
    const masked = { ...VALUES, originalTags: ["secret"] };
    const entries = history(masking, "open", { params: { path: "/a.txt" }, hasArguments: false, masking: masked });
    const withoutDigest = (entry) => ({ ...entry, use: { ...entry.use, argumentsDigest: null } });
    const sent = entries.map((entry) => (entry.kind === "output" ? withoutDigest(entry) : entry));
    expect(replayed(sent, masking)).toStrictEqual([[], 0]);
  });

  test("assumes that new masking succeeds, and says so", () => {
    expect(replayed(history(plain, "open", { ...env, isReplaceable: true }), masking)).toStrictEqual([
      ["s1 post newly_allowed"],
      1,
    ]);
  });

  test("does so where no policy had asked about the file, and only for that file", () => {
    const read = (path) => history({ rules }, "open", { params: { path }, isReplaceable: true });
    expect(replayed(read("/app/.env"), masking)).toStrictEqual([[], 1]);
    expect(replayed(read("/app/.env"), plain)).toStrictEqual([["s1 post newly_blocked"], 0]);
    expect(replayed(read("/app/README"), masking)).toStrictEqual([[], 0]);
  });

  test("masks nothing that its caller could not replace, or that could not be masked", () => {
    expect(replayed(history(plain, "open", env), masking)).toStrictEqual([[], 0]);
    const failed = { ...VALUES, values: null, failure: "the output is not text" };
    expect(replayed(history(masking, "open", { ...env, masking: failed }), masking)).toStrictEqual([[], 0]);
  });

  test("masks in a monitor mode only when told to enforce", () => {
    const scene = new Scene(masking).after(tenantMode("monitor")).read("open", "text", { ...env, isReplaceable: true });
    scene.verdict("post");
    expect(replayed(entriesOf(scene.driver), masking)).toStrictEqual([[], 0]);
    expect(replayed(entriesOf(scene.driver), masking, { isEnforced: true })).toStrictEqual([[], 1]);
  });
});
