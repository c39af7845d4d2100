import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { applyGate, parseFailOn } from "./gate.ts";
import { leakNamed, MORNING, manyTools, pageOf, reportOf } from "./testing/reports.ts";

const all = (text, pattern) => Array.from(text.matchAll(pattern), (match) => match[1]);
const sectionOf = (page, id) => all(page, new RegExp(`id="${id}">(.*?)</section>`, "gs"))[0];
const wordsOf = (markup) =>
  markup
    .replace(/<(svg|small).*?<\/\1>/gs, "")
    .replace(/(<[^>]*>|\s)+/g, " ")
    .trim();

test("the page may load nothing but its own style, and links only to itself", () => {
  const page = pageOf(reportOf(MORNING), "Replay", null);
  const [style] = all(page, /<style>(.*?)<\/style>/gs);
  expect(all(page, /Content-Security-Policy" content="(.*?)"/g)[0].replaceAll("&#x27;", "'")).toBe(
    `default-src 'none'; style-src 'sha256-${hash("sha256", style, "base64")}'; base-uri 'none'; form-action 'none'`,
  );
  const anchors = all(page, / id="(.*?)"/g).map((id) => `#${id}`);
  const targets = all(page, /(?:href="|src="|url\()([^")]*)/g);
  expect(new Set(targets).size).toBe(11);
  expect(targets.filter((target) => !anchors.includes(target))).toStrictEqual([]);
});

test("its tables, bars and lineage hold the report's figures", () => {
  const page = pageOf(reportOf(MORNING), "Replay", null);
  const rowsOf = (id) => all(sectionOf(page, id), /<tr>(.*?)<\/tr>/gs).map(wordsOf);
  expect(rowsOf("by-agent")).toStrictEqual([
    "agent Changed Newly blocked Newly held Newly allowed Calls",
    "helper 1 0 0 1 4",
    "coder 1 1 0 0 2",
    "sales 1 0 1 0 2",
  ]);
  expect(rowsOf("answers").slice(1)).toStrictEqual(["allowed 7 6 −1", "warned 0 0 0", "held 0 1 +1", "blocked 1 1 0"]);
  expect(all(sectionOf(page, "answers"), /<rect class="\w+" x="(.*?)" height/g).slice(0, 2)).toStrictEqual([
    '0%" width="87.5%',
    '87.5%" width="12.5%',
  ]);
  expect(all(sectionOf(page, "time"), /<title>([^<]*newly[^<]*)/g)).toStrictEqual([
    "2026-03-02 09:01:00: 1 newly blocked",
    "2026-03-02 09:03:00: 1 newly held",
    "2026-03-02 09:04:00: 1 newly allowed",
  ]);
  expect(all(page, /<li class="cause">(.*?)<\/li>/gs).map(wordsOf)).toStrictEqual([
    "2026-03-02 09:00:00 drive_read_file confidential read through this session Sets off confidential-to-public",
    "2026-03-02 09:02:00 salesforce_get_account confidential read through this session Sets off customer-data-external",
  ]);
});

test("a name stays text wherever it appears, and what it hides is shown", () => {
  const name = `</title>"><script>alert(1)</script>\u202e${"x".repeat(100)}`;
  const page = pageOf(reportOf(leakNamed(name), { agent: name, session: name }), name, null);
  expect(page).not.toMatch(/<script|\u202e/);
  const start = "&lt;/title&gt;&quot;&gt;&lt;script&gt;alert(1)&lt;/script&gt;";
  expect(all(sectionOf(page, "by-agent"), /<code>(.*?)<\/code>/g)).toStrictEqual([
    `<bdi title="${start}\\u202e${"x".repeat(100)}">${start}<mark>\\u202e</mark>${"x".repeat(7)}…${"x".repeat(23)}</bdi>`,
  ]);
});

test("5,000 tools with the longest names give a light page that says what it leaves out", () => {
  const page = pageOf(reportOf(manyTools(5000, (index) => String(index).padEnd(512, "x"))), "Replay", null);
  expect(page.length).toBeLessThan(1_000_000);
  expect(all(page, /Not on this page: (.*?)\./g)).toStrictEqual([
    "4,700 more tools, 4,700 with changes",
    "4,700 more tools",
  ]);
});

test("with no calls it has no charts, and says why the gate failed", () => {
  const report = reportOf([]);
  const page = pageOf(report, "Replay", applyGate(report, parseFailOn("changed")));
  expect(all(page, /<main>(.*)<\/main>/gs).map(wordsOf)).toStrictEqual([
    "No calls to judge: no events were found. This says nothing about the policy. The gate failed: there were no calls, so it has checked nothing.",
  ]);
});
