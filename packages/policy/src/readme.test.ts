import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

test("the README's example prints what the README says", () => {
  const readme = readFileSync(new URL("../README.md", import.meta.url), "utf8");
  const [code, output] = Array.from(readme.matchAll(/^```\w+\n(.*?)^```/gms), ([, block]) => block);
  const options = { cwd: new URL("..", import.meta.url), encoding: "utf8", env: {} } as const;
  expect(execFileSync(process.execPath, ["--import=tsx", "--input-type=module", "-e", code], options)).toBe(output);
});
