/** Holds infra/monitoring to the real promtool, and to a real Prometheus that scrapes a real server. */
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { hold } from "../e2e/support/approvals.ts";
import { SINKS } from "../e2e/support/http.ts";
import { startServer } from "../support/server.ts";
import { policy, textWithSsn } from "../support/story.ts";
import { installPrometheus, startPrometheus } from "./prometheus.ts";

const pathOf = (file: string) => fileURLToPath(new URL(`../../${file}`, import.meta.url));
const read = (file: string) => readFileSync(pathOf(file), "utf8");
const RULES = "infra/monitoring/alerts.yml";
const CASES = "infra/monitoring/alerts.test.yml";

const alerts = parse(read(RULES)).groups.flatMap(({ rules }) => rules);
const targets = JSON.parse(read("infra/monitoring/dashboard.json")).panels.flatMap(({ title, targets = [] }) =>
  targets.map(({ expr, legendFormat }) => ({ title, legendFormat, expr: expr.replaceAll("$__rate_interval", "1m") })),
);

let bin: string;
beforeAll(async () => {
  bin = await installPrometheus();
}, 600_000);

function promtool(args: string[], input?: string) {
  const { status, stdout, stderr, error } = spawnSync(join(bin, "promtool"), args, { input, encoding: "utf8" });
  if (error) throw error;
  expect(status, stdout + stderr).toBe(0);
}

test("promtool takes the rules", () => promtool(["check", "rules", pathOf(RULES)]));

test("each alert fires when it should, and is quiet when it should be", () => {
  const cases = parse(read(CASES)).tests.flatMap(({ alert_rule_test }) => alert_rule_test);
  const tried = new Set(cases.map(({ alertname, exp_alerts }) => `${alertname} ${exp_alerts.length > 0}`));
  expect(tried).toStrictEqual(new Set(alerts.flatMap(({ alert }) => [`${alert} true`, `${alert} false`])));
  promtool(["test", "rules", pathOf(CASES)]);
});

const GROUPING = /\b(?:by|on) \(([^)]*)\)/g;
const groupedBy = (expr: string) => [...expr.matchAll(GROUPING)].flatMap(([, labels]) => labels.split(", "));
const namedIn = (text: string) => Array.from(text.matchAll(/\{\{ ?(?:\$labels\.)?(\w+) ?\}\}/g), ([, label]) => label);

/** Every word that is no function, operator or duration, so that a misspelt prefix is not passed over. */
function selectorsIn(expr: string) {
  const words = expr.replace(GROUPING, "").match(/\b[a-z_]\w*\b(\{[^}]*\})?(?! *\()/g);
  return words.filter((word) => !["and", "or"].includes(word));
}

describe("on a running server", () => {
  let folder: string;
  let server: Awaited<ReturnType<typeof startServer>>;
  let prometheus: Awaited<ReturnType<typeof startPrometheus>>;

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "headgate-test-"));
    server = await startServer("embedded", { HEADGATE_SINK_FILES: `trail=${join(folder, "trail.jsonl")}` });
    const { admin, runtime } = server;
    await admin.ok("PUT", `${SINKS}/t`, { settings: { type: "file", file: "trail" } });
    await admin.register();
    await admin.savePolicy(policy);
    await hold(runtime);
    await runtime.output("s", textWithSsn);
    prometheus = await startPrometheus(bin, folder, admin.url, pathOf(RULES));
    await prometheus.until('count_over_time(headgate_sink_events_total{reader="file"}[1m]) > 2');
  });
  afterAll(async () => {
    await Promise.all([prometheus?.stop(), server?.remove()]);
    rmSync(folder, { recursive: true });
  });

  /** An expression with a misspelt name is valid, and merely gives nothing. */
  async function expectKnown(expr: string) {
    for (const selector of selectorsIn(expr)) {
      const series = await prometheus.query(selector);
      expect(series, selector).not.toStrictEqual([]);
      for (const label of groupedBy(expr)) expect(series[0], selector).toHaveProperty(label);
    }
  }

  test("promtool finds no fault in /metrics", async () => {
    promtool(["check", "metrics"], (await server.admin.send("GET", "/metrics")).text);
  });

  test.for(targets)("the panel $title has data for $legendFormat", async ({ expr, legendFormat }) => {
    await expectKnown(expr);
    const series = await prometheus.query(expr);
    expect(series).not.toStrictEqual([]);
    for (const label of namedIn(legendFormat)) expect(series[0]).toHaveProperty(label);
  });

  test.for(alerts)("$alert reads series that exist", async ({ expr, annotations }) => {
    await prometheus.query(expr);
    await expectKnown(expr);
    const [first] = await prometheus.query(selectorsIn(expr)[0]);
    for (const label of namedIn(annotations.summary)) expect(first).toHaveProperty(label);
  });

  test("docs/monitoring.md lists every metric and alert, and no other", async () => {
    const served = (await server.admin.send("GET", "/metrics")).text.match(/(?<=^# TYPE )headgate_\w+/gm);
    const listed = read("docs/monitoring.md").match(/(?<=^\| `)(headgate_|Headgate)\w+/gm);
    expect(listed.sort()).toStrictEqual([...served, ...alerts.map(({ alert }) => alert)].sort());
  });

  test("no alert fires on a healthy server, and its end is noticed", async () => {
    const rules = async () => (await prometheus.get("rules")).groups.flatMap((group) => group.rules);
    await expect.poll(async () => (await rules()).filter(({ health }) => health !== "ok")).toStrictEqual([]);
    expect((await rules()).filter(({ state }) => state === "firing")).toStrictEqual([]);
    await server.process.stop();
    await prometheus.until('ALERTS{alertname="HeadgateProcessDown"}');
    await prometheus.until('ALERTS{alertname="HeadgateServiceMissing", group="deciders"}');
  });
});
