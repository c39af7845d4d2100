import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openLogger } from "./logger.ts";

function loggerOnFile(flags: string) {
  const folder = mkdtempSync(join(tmpdir(), "headgate-logger-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "log");
  writeFileSync(file, "");
  const fd = openSync(file, flags);
  onTestFinished(() => closeSync(fd));
  return { file, logger: openLogger("info", fd).child({ service: "sinks" }) };
}

test("invisible characters are escaped, and the line's JSON keeps its values", () => {
  const { file, logger } = loggerOnFile("w");
  const reason = "a\u009b2J\u202eb\u2028\u200b";
  logger.child({ partition: 3 }).warn({ reason }, "a sink is failing");
  const line = readFileSync(file, "utf8");
  expect(line).toContain(String.raw`"reason":"a\u009b2J\u202eb\u2028\u200b"`);
  expect(JSON.parse(line)).toMatchObject({ service: "sinks", partition: 3, reason });
});

test("a line that cannot be written does not fail the work that logged it", () => {
  const { logger } = loggerOnFile("r");
  expect(() => logger.warn("a sink is failing")).not.toThrow();
});
