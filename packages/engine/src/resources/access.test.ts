import { assessUnder, provenanceLimits, UNREAD } from "@headgate/policy";
import { describe, expect, test } from "vitest";
import { policyInForce } from "../state/in-force.ts";
import { itemCleared, Scene } from "../testing/scene.ts";
import { overdue, wait, withId } from "../testing/steps.ts";

const DAY_SECONDS = 86_400;
const rules = [
  { id: "leak", source: { min_classification: "confidential" }, destination: { tools: "post" } },
  { id: "risk", after: "untrusted", destination: { tools: "post" } },
];

describe("resources", () => {
  const policy = {
    apps: { code: { tools: "code_*", source_tools: "code_get" } },
    resources: [
      { tools: "open", param: "path", as: "paths", matches: "/\\.env$", classification: "restricted" },
      { apps: "code", result: "_meta.ifc.integrity", equals: "untrusted", untrusted: true },
      {
        apps: "code",
        classification: "confidential",
        unless: { result: "_meta.ifc.confidentiality", equals: "public" },
      },
      {
        tools: "post",
        param: "attach",
        missing: false,
        classification: "confidential",
        untrusted: true,
        access: "send",
      },
      { tools: "post", param: "cat", missing: false, classification: "confidential", access: "read_and_send" },
    ],
    rules,
  };
  const labelled = (integrity, confidentiality) => ({ _meta: { ifc: { integrity, confidentiality } } });

  test("an argument labels the read as the call is allowed", () => {
    const scene = new Scene(policy);
    scene.verdict("open", { path: "/app/README" });
    expect(scene.fired("post")).toStrictEqual([]);
    scene.verdict("open", { path: "/app/.env/x/.." });
    scene.verdict("open", { path: "/app/README" });
    expect(scene.fired("post")).toStrictEqual(["leak"]);
  });

  test("so does that of an output with no call", () => {
    expect(new Scene(policy).output("open", "", { params: { path: "/.env" } }).fired("post")).toStrictEqual(["leak"]);
  });

  test.each([
    [labelled("trusted", "public"), []],
    [labelled("untrusted", "public"), ["risk"]],
    [labelled("trusted", "private"), ["leak"]],
    [{}, ["leak"]],
  ])("the result %j", (result, fired) => {
    expect(new Scene(policy).read("code_get", result).fired("post")).toStrictEqual(fired);
  });

  test("an app's other tools are no reads", () => {
    expect(new Scene(policy).read("code_put", {}).fired("post")).toStrictEqual([]);
  });

  test("while a scan is late, every entry on the result counts", () => {
    const scan = { sender: "recorder", number: 1 };
    const scene = new Scene(policy).after(overdue("code_get", scan));
    expect(scene.fired("post")).toStrictEqual(["leak", "risk"]);
    const after = scene.after.bind(scene);
    scene.after = (step) => after(withId(scan, step));
    expect(scene.output("code_get", labelled("trusted", "public")).fired("post")).toStrictEqual([]);
  });

  test("what a call attaches is judged with it, in a clean session, and is not remembered", () => {
    const scene = new Scene({ ...policy, mode: "monitor" });
    const { flow } = scene.verdict("post", { attach: "plan.pdf" });
    expect(flow.violations.map(({ ruleId, sources }) => [ruleId, sources[0].scope])).toStrictEqual([["leak", "call"]]);
    expect(scene.fired("post")).toStrictEqual([]);
    expect([scene.fired("post", { cat: "plan.txt" }), scene.fired("post")]).toStrictEqual([["leak"], ["leak"]]);
  });
});

describe("a shell command that cannot be read in full", () => {
  const reads = { param: "command", as: "shell_reads", matches: "\\.env$" };
  const sceneWith = (entry, more = {}) =>
    new Scene({
      mode: "monitor",
      resources: [{ tools: "sh", classification: "restricted", ...entry }],
      rules: [{ id: "leak", source: { min_classification: "confidential" }, destination: { tools: ["sh", "post"] } }],
      ...more,
    });
  const DOUBTED = 'cat "$(pick)"';

  /** What the command sets off, and what a post does after its call and after its output. */
  function story(scene, params, options) {
    const fired = [scene.fired("sh", params, options), scene.fired("post")];
    return [...fired, scene.output("sh", "", { params }).fired("post")].map((rules) => rules.length > 0);
  }

  test.each(["read", "send", "read_and_send"])("counts for that call alone, with access %s", (access) => {
    expect(story(sceneWith({ ...reads, access }), { command: DOUBTED })).toStrictEqual([true, false, false]);
  });

  test("labels the session by what it is known to read", () => {
    const params = { command: `${DOUBTED} .env` };
    expect(story(sceneWith(reads), params)).toStrictEqual([false, true, true]);
    expect(story(sceneWith({ ...reads, access: "read_and_send" }), params)).toStrictEqual([true, true, true]);
  });

  test("leaves no label where only the doubt keeps an exception from holding", () => {
    const entry = { unless: { ...reads, matches: "\\.md$" } };
    expect(story(sceneWith(entry), { command: `${DOUBTED} a.md` })).toStrictEqual([true, false, false]);
    expect(story(sceneWith(entry), { command: `${DOUBTED} a.txt` })).toStrictEqual([false, true, true]);
  });

  test("counts for the call where the entry also tests the result", () => {
    const scene = sceneWith({ when: [reads, { result: "*", missing: false }] });
    expect(story(scene, { command: DOUBTED })).toStrictEqual([true, false, false]);
  });

  test("labels no item of a store", () => {
    const stores = { disk: { writes: { tools: "sh", param: "log" }, sends: { tools: "post", param: "file" } } };
    const scene = sceneWith(reads, { stores });
    scene.verdict("sh", { command: DOUBTED, log: "a" });
    expect(scene.fired("post", { file: "a" })).toStrictEqual([]);
  });

  test("another view's doubt still lasts, and so does that about arguments that cannot be opened", () => {
    const scene = sceneWith({ param: "to", as: "hosts", equals: "rival.io" });
    expect(story(scene, { to: "eve@@acme.com" })).toStrictEqual([false, true, true]);
    const { active } = policyInForce(sceneWith(reads).driver.tenant);
    const use = { tool: "sh", route: "", agent: "bot", session: "s1" };
    const { findings } = assessUnder({ use, assessment: null }, UNREAD, active, 1);
    expect([findings.resources.length, findings.uncertainResources.length]).toStrictEqual([1, 0]);
  });
});

describe("stores", () => {
  const policy = {
    apps: { crm: { tools: "crm_*", classification: "confidential" }, web: { tools: "web_*", untrusted: true } },
    stores: {
      disk: {
        writes: [
          { tools: "write", param: "path" },
          { tools: "move", param: "to" },
          { tools: "create", result: "id" },
        ],
        reads: [{ tools: "open", param: "path" }, { tools: "search" }],
        sends: [
          { tools: "post", param: "attach" },
          { tools: "move", param: "from" },
        ],
        keep_days: 2,
      },
    },
    rules,
  };
  const written = (path, source = "crm_get") =>
    new Scene(policy).read(source, "").read("write", "", { params: { path } });
  let sessionCount = 0;

  /** What a new session sets off after opening the path. */
  function afterOpening(scene, path) {
    const options = { session: `other-${++sessionCount}` };
    scene.verdict("open", { path }, options);
    return scene.fired("post", {}, options);
  }

  test.each([
    ["/docs/q3/plan.txt", ["leak"]],
    ["/Docs/q4/../q3//PLAN.txt", ["leak"]],
    ["/docs/", ["leak"]],
    ["/docs/q3/plan.txt/page-1", ["leak"]],
    ["/docs/q3/other.txt", []],
    ["/docs/q", []],
  ])("another session opens %s", (path, fired) => {
    expect(afterOpening(written("/docs/q3/plan.txt"), path)).toStrictEqual(fired);
  });

  test.each([
    ["notes/a.md", "/work/p/notes/a.md", ["leak"]],
    ["./Notes/a.md", "C:\\work\\notes\\a.md", ["leak"]],
    ["../p/notes/a.md", "/work/p/notes/a.md", ["leak"]],
    ["../p/notes/a.md", "notes/a.md", ["leak"]],
    ["~/p/a.md", "/home/ann/p/a.md", ["leak"]],
    ["~/a.md", "C:\\Users\\Ann\\a.md", ["leak"]],
    ["~/readme.md", "/oss/lib/readme.md", []],
    ["~/a/x", "~/b/a/x", []],
    ["notes/a.md", "/work/p/a.md", []],
    ["notes/a.md", "/work/p/footnotes/a.md", []],
    ["/work/p/notes/a.md", "/work/q/notes/a.md", []],
    ["/notes/a.md", "/work/notes/a.md", []],
  ])("a relative name is any absolute one that ends with it: %s and %s", (first, second, fired) => {
    expect([afterOpening(written(first), second), afterOpening(written(second), first)]).toStrictEqual([fired, fired]);
  });

  test("relative names do not use up the limit on items", () => {
    const paths = Array.from({ length: 400 }, (_, index) => `/users/ann/code/acme/web/src/components/f${index}.tsx`);
    expect(afterOpening(written("/docs/q3/plan.txt"), paths)).toStrictEqual([]);
  });

  test("a read that names no item takes the labels of the whole store, as its call is allowed", () => {
    const scene = written("/docs/q3/plan.txt");
    scene.verdict("search", {}, { session: "other" });
    expect(scene.fired("post", {}, { session: "other" })).toStrictEqual(["leak"]);
  });

  test("distrust follows too, and a clean session's write lowers nothing", () => {
    const scene = written("a", "web_get").read("write", "", { params: { path: "a" }, session: "clean" });
    expect(afterOpening(scene, "a")).toStrictEqual(["risk"]);
  });

  test("labels go with an item that is attached or moved unread", () => {
    const scene = written("a");
    scene.verdict("move", { from: "a", to: "b" }, { session: "s2" });
    expect(scene.fired("post", {}, { session: "s2" })).toStrictEqual([]);
    expect(scene.fired("post", { attach: ["c", "b"] }, { session: "s3" })).toStrictEqual(["leak"]);
  });

  test("a relative name lies in the folder `.`, and one that is too long to follow is not written", () => {
    const scene = written("a.txt");
    expect(afterOpening(scene, ".")).toStrictEqual(["leak"]);
    expect(scene.fired("write", { path: `${"./".repeat(2100)}a.txt` })).toStrictEqual(["stores"]);
  });

  test("an item may be named by the result", () => {
    expect(
      afterOpening(new Scene(policy).read("crm_get", "").read("create", { id: "page-9" }), "page-9"),
    ).toStrictEqual(["leak"]);
  });

  test("a write has the labels of its own tool, though the session had none before", () => {
    const stores = { disk: { ...policy.stores.disk, writes: { tools: "crm_get", param: "path" } } };
    const scene = new Scene({ ...policy, stores });
    scene.verdict("crm_get", { path: "a" });
    expect(afterOpening(scene, "a")).toStrictEqual(["leak"]);
  });

  test("a write that is stopped labels nothing", () => {
    const scene = new Scene({
      ...policy,
      rules: [...rules, { id: "no", after: "anything", destination: { tools: "write" } }],
    });
    scene.read("crm_get", "").verdict("write", { path: "a" });
    expect(afterOpening(scene, "a")).toStrictEqual([]);
  });

  test("labels last for keep_days, or until an admin drops them", () => {
    const scene = written(["a", "b"]).after(wait(2 * DAY_SECONDS), itemCleared("disk", "./A"));
    expect([afterOpening(scene, "a"), afterOpening(scene, "b")]).toStrictEqual([[], ["leak"]]);
    expect(scene.driver.outcome(itemCleared("disk", "a")).reason).toBe("not_found");
    expect(afterOpening(scene.after(wait(DAY_SECONDS / 8)), "b")).toStrictEqual([]);
  });

  test("writes below a folder do not keep alive what was written to the folder itself", () => {
    const scene = written("/docs").after(wait(DAY_SECONDS * 1.5));
    scene.read("crm_get", "").read("write", "", { params: { path: "/docs/a" } });
    scene.after(wait(DAY_SECONDS));
    expect(["/docs/a", "/docs", "/docs/b"].map((path) => afterOpening(scene, path))).toStrictEqual([
      ["leak"],
      ["leak"],
      [],
    ]);
  });

  test("too many names block a write, and give a read the labels of the whole store", () => {
    const paths = Array.from({ length: provenanceLimits.itemsPerCallMax + 1 }, (_, index) => `f${index}`);
    const scene = written("a");
    expect(scene.fired("write", { path: paths })).toStrictEqual(["stores"]);
    expect([afterOpening(scene, paths.slice(2)), afterOpening(scene, paths)]).toStrictEqual([[], ["leak"]]);
  });
});
