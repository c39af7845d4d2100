import { describe, expect, test } from "vitest";
import { blocked, fact, given, givenNoPolicy, passed, START_MS } from "../testing/driver.ts";
import {
  call,
  cleared,
  event,
  mail,
  POLICY,
  publish,
  read,
  registered,
  saved,
  scanned,
  wait,
} from "../testing/steps.ts";

const LEAK = blocked("no-publishing");
const DAY = 86_400;
const ANN = { user: "ann" };

describe("a session", () => {
  test("is shared by agents, and apart from other sessions", () => {
    const after = given(registered("aide"), read());
    expect(after.send(publish({ agent: "aide" }))).toStrictEqual(LEAK);
    expect(after.send(publish({ session: "s2" }))).toStrictEqual(passed());
  });

  test("shows its labelled reads, oldest first", () => {
    const after = given(call("calc"), read("list", { route: "sales", inputSources: ["ticket"] }), wait(1));
    const source = { route: "", tags: [], isUntrusted: false, toolCallId: "", scope: "session", count: 1 };
    const listed = { tool: "list", route: "sales", apps: ["crm"], classification: "confidential" };
    const tagged = { tool: "calc", apps: [], classification: null, tags: ["PII"] };
    after.after(scanned("calc", ["PII"]));
    expect(after.outcome(event("SessionInspected", { session: "s1" })).records).toStrictEqual([
      {
        source: { ...source, ...listed, evidence: "authorized", path: "tool_check", sequence: 5, atMs: START_MS },
        inputSources: ["ticket"],
      },
      {
        source: { ...source, ...tagged, evidence: "observed", path: "tool_output", sequence: 6, atMs: START_MS + 1000 },
        inputSources: [],
      },
    ]);
  });

  test("holds a repeated read once, as its newest", () => {
    const after = given(read(), read("wiki_get"), scanned("crm_get", ["PII"]), read(), scanned("crm_get", []));
    expect(after.session()).toStrictEqual([
      fact("wiki_get", "internal"),
      fact("crm_get", "confidential", ["PII"]),
      fact("crm_get", "confidential"),
    ]);
  });

  test.each([
    [{}, 30 * DAY],
    [{ session_ttl_seconds: 3600 }, 3600],
  ])("under %j ends exactly when it has been idle for %i seconds, and then starts clean", (fields, seconds) => {
    const after = given(saved(fields), read(), wait(seconds - 0.001));
    expect(after.session()).toStrictEqual([fact("crm_get", "confidential")]);
    expect(after.after(wait(0.001)).session()).toStrictEqual([]);
    expect(after.after(call("calc")).send(publish())).toStrictEqual(passed());
  });

  test.each([
    ["an unlabelled call", call("calc")],
    ["a blocked call", publish()],
    ["a held call", mail()],
    ["an output", scanned("calc", [])],
  ])("is renewed by %s", (_name, step) => {
    expect(given(read(), wait(20 * DAY), step, wait(20 * DAY)).send(publish())).toStrictEqual(LEAK);
  });

  test("keeps its lifetime when the policy's is cut", () => {
    const after = given(read(), saved({ session_ttl_seconds: 60 }), call("calc"), wait(30 * DAY - 1));
    expect(after.send(publish())).toStrictEqual(LEAK);
  });

  test("that read with no policy saved is reached by a first one 29 days later", () => {
    expect(givenNoPolicy(read(), wait(29 * DAY), saved()).send(publish())).toStrictEqual(LEAK);
  });

  test("that read nothing labelled is reached by a stricter policy 29 days later", () => {
    const apps = { ...POLICY.apps, notes: { tools: "notes_*", classification: "confidential" } };
    expect(given(read("notes_get"), wait(29 * DAY), saved({ apps })).send(publish())).toStrictEqual(LEAK);
  });

  test("of a gateway key lasts as long as any other", () => {
    const after = given(read("crm_get", { keySession: "headgate:runtime" }), wait(29 * DAY));
    expect(after.send(publish({ session: "headgate:runtime" }))).toStrictEqual(LEAK);
  });

  test("is forgotten when cleared, but its principal's reads are not", () => {
    const after = given(read("crm_get", ANN), read("crm_get", { session: "s2" }), cleared());
    expect([after.session("s1"), after.session("s2")]).toStrictEqual([[], [fact("crm_get", "confidential")]]);
    expect([after.send(publish()), after.send(publish(ANN))]).toStrictEqual([passed(), LEAK]);
  });
});

describe("a principal", () => {
  test.each([
    ["agent_user", "ann", { user: "ann" }, LEAK],
    ["agent_user", "ann", { user: "ann", session: null }, blocked()],
    ["agent", "ann", { session: null }, LEAK],
    ["agent_user", "ann", { user: "bob" }, passed()],
    ["agent_user", "ann", { user: "ann", agent: "aide" }, passed()],
    ["agent_user", null, {}, passed()],
    ["agent", "ann", { user: "bob" }, LEAK],
    ["agent", null, { agent: "aide" }, passed()],
    ["off", "ann", { user: "ann" }, passed()],
  ])("of scope %s, read for %s, then a new session with %j", (principal_scope, user, caller, verdict) => {
    const after = given(registered("aide"), saved({ principal_scope }), read("crm_get", { user }));
    expect(after.send(publish({ session: "s2", ...caller }))).toStrictEqual(verdict);
  });

  test.each([
    ["calc", passed()],
    ["wiki_get", LEAK],
  ])("has its window renewed only by a labelled read: %s", (tool, verdict) => {
    const after = given(saved({ principal_window_seconds: 100 }), read("crm_get", ANN), wait(60));
    expect(after.after(read(tool, ANN), wait(60)).send(publish({ session: "s2", ...ANN }))).toStrictEqual(verdict);
  });

  test("carries a read for an hour by default, though the session keeps it", () => {
    const after = given(read("crm_get", ANN), wait(3599.999));
    expect(after.send(publish({ session: "s2", ...ANN }))).toStrictEqual(LEAK);
    expect(after.after(wait(0.001)).send(publish({ session: "s2", ...ANN }))).toStrictEqual(passed());
    expect(after.send(publish(ANN))).toStrictEqual(LEAK);
  });

  test("adds to the session's sources those that the session lacks, newest first", () => {
    const elsewhere = { session: "s2", ...ANN };
    const after = given(read("crm_a", ANN), read("crm_b", elsewhere), read("crm_c", ANN), read("crm_a", elsewhere));
    const [{ sources }] = after.verdict(publish(ANN)).flow.violations;
    expect(sources.map(({ tool, scope }) => `${tool} ${scope}`)).toStrictEqual([
      "crm_c session",
      "crm_b principal",
      "crm_a session",
    ]);
  });
});
