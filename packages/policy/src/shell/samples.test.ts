import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { analyseCommand } from "./analyse.ts";

const NOTHING = { values: [], unreadable: false };

/** One command a line, in which `⏎` stands for a line break. */
function samples(name: string): string[] {
  const lines = readFileSync(new URL(`samples/${name}.txt`, import.meta.url), "utf8").split("\n");
  return lines.filter((line) => line !== "" && !line.startsWith("#")).map((line) => line.replaceAll("⏎", "\n"));
}

const read = (command: string) => analyseCommand(command, "/app");

test.each(samples("everyday"))("%j is everyday work", (command) => {
  const { credentials, uploads, writes } = read(command);
  expect({ credentials, uploads, isWriteHidden: writes.unreadable }).toStrictEqual({
    credentials: NOTHING,
    uploads: NOTHING,
    isWriteHidden: false,
  });
});

test.each(samples("local"))("%j stays on the machine", (command) => {
  expect(read(command).networkPrograms).toStrictEqual(NOTHING);
});

test.each(samples("not-local"))("%j may reach the network", (command) => {
  expect(read(command).networkPrograms).not.toStrictEqual(NOTHING);
});

test.each(samples("credentials"))("%j reads a credential", (command) => {
  expect(read(command).credentials.values).not.toStrictEqual([]);
});

test.each(samples("hidden"))("%j is in doubt, and is not known to read a credential", (command) => {
  const { credentials, reads, networkPrograms } = read(command);
  expect([credentials, reads.unreadable]).toStrictEqual([{ values: [], unreadable: true }, true]);
  expect(networkPrograms).not.toStrictEqual(NOTHING);
});

test.each(samples("uploads"))("%j uploads the report", (command) => {
  const { uploads, reads } = read(command);
  expect(uploads.values).toContain("/app/report.pdf");
  expect(reads.values).toContain("/app/report.pdf");
});
