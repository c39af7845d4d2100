import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { parseFailOn } from "./gate.ts";
import { showReport } from "./show-report.ts";
import { terminalLines } from "./terminal.ts";
import { leakNamed, MORNING, pageOf, reportOf } from "./testing/reports.ts";

const folder = mkdtempSync(join(tmpdir(), "headgate-report-"));
afterAll(() => rmSync(folder, { recursive: true }));

const morning = reportOf(MORNING);
const printed = terminalLines(morning, "Replay").join("\n");
const FAILED = ["The gate failed:", "  newly-allowed is 1, over the limit of 0"];

async function show(report, showing) {
  const [log, error] = ["log", "error"].map((method) => vi.spyOn(console, method).mockImplementation(() => {}));
  try {
    await showReport(report, showing, "Replay");
    return { out: log.mock.calls.join("\n"), notes: error.mock.calls.flat(), code: process.exitCode ?? 0 };
  } finally {
    vi.restoreAllMocks();
    process.exitCode = undefined;
  }
}

test("changes alone do not fail the command, and neither does a limit that holds", async () => {
  expect(await show(morning, {})).toStrictEqual({ out: printed, notes: [], code: 0 });
  expect(await show(morning, { failOn: parseFailOn("changed=3") })).toStrictEqual({
    out: printed,
    notes: ["The gate passed: no limit is exceeded over 8 calls."],
    code: 0,
  });
});

test("with JSON, standard output is the whole report and nothing else, even when the gate fails", async () => {
  const report = reportOf(leakNamed("a\u202e\u2028\u009bb"));
  const html = join(folder, "failed.html");
  const { out, notes, code } = await show(report, { json: true, html, failOn: parseFailOn("newly-allowed") });
  expect([JSON.parse(out), notes, code]).toStrictEqual([report, [`The page is in ${html}`, ...FAILED], 2]);
  expect(readFileSync(html, "utf8")).toContain("<li>newly-allowed is 1, over the limit of 0</li>");
  expect(statSync(html).mode & 0o777).toBe(0o600);
});

test("the page's folder is made if it is missing", async () => {
  const html = join(folder, "reports", "today", "replay.html");
  await show(morning, { html });
  expect(readFileSync(html, "utf8")).toBe(pageOf(morning, "Replay", null));
});

test("a page that cannot be written is an error that costs neither the report nor the gate's finding", async () => {
  expect(await show(morning, { html: folder, failOn: parseFailOn("newly-allowed") })).toStrictEqual({
    out: printed,
    notes: [
      `headgate: cannot write the page to "${folder}"`,
      `  EISDIR: illegal operation on a directory, open '${folder}'`,
      ...FAILED,
    ],
    code: 1,
  });
});
