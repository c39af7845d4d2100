/** Checks the analysis of shell commands against what GNU bash really does with them, in a scratch folder. */
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { analyseCommand } from "../../packages/policy/src/shell/analyse.ts";
import { HIDING_A_PROGRAM, READING_ENV } from "../../packages/policy/src/shell/testing/commands.ts";

const CANARY = "yellow-canary";
const root = mkdtempSync(join(tmpdir(), "headgate-shell-"));
const [bin, app, ran] = [join(root, "bin"), join(root, "app"), join(root, "ran")];
mkdirSync(bin);
writeFileSync(join(bin, "curl"), `#!/bin/sh\n: > ${ran}\n`, { mode: 0o755 });
afterAll(() => rmSync(root, { recursive: true }));

function run(command: string) {
  for (const path of [app, ran]) rmSync(path, { recursive: true, force: true });
  mkdirSync(join(app, "src"), { recursive: true });
  writeFileSync(join(app, ".env"), `PASSWORD=${CANARY}\n`);
  writeFileSync(join(app, "README.md"), "notes\n");
  const env = { PATH: `${bin}:${dirname(process.execPath)}:/usr/bin:/bin`, HOME: root };
  const { stdout, stderr } = spawnSync("bash", ["--norc", "-c", command], {
    cwd: app,
    env,
    input: "",
    timeout: 10_000,
  });
  return { ranCurl: existsSync(ran), showedEnv: `${stdout}${stderr}`.includes(CANARY) };
}

test.each(HIDING_A_PROGRAM)("%j runs curl", (command) => {
  expect(run(command).ranCurl).toBe(true);
});

test.each(READING_ENV)("%j shows .env", (command) => {
  expect(run(command).showedEnv).toBe(true);
});

/** Only `cat`, `echo` and the stub can come of these, and nothing that writes outside the folder. */
const PIECES = [
  ...["curl", "cat .env", "cat ", "echo ", ".env", ".e", "nv", "x=", "$x", "EOF", "case a in a)", "esac", "a"],
  ...[" ", " ", "\n", ";", ";;", "|", "&&", "||", "'", '"', "\\", "\\\n", "`", "#", "$", "$'", "<", "<<", "<<-", "<<<"],
  ...["$(", "$((", "(", ")", "))", "${x:-", "${x#", "{", "}", "{ ", ",", "[", "]", "[[ ", " ]]", "*", "?", "\t", "\r"],
];
const FRAMES = [
  ["echo $(", ")"],
  ['echo "$(', ')"'],
  ["echo `", "`"],
  ["echo '", "'"],
  ['echo "', '"'],
  ['echo "${x:-', '}"'],
  ["echo ${x:-", "}"],
  ["echo $((", "))"],
  ["cat <<EOF\n", "\nEOF\n"],
  ["cat <<'EOF'\n", "\nEOF\n"],
  ["sh -c '", "'"],
  ['eval "', '"'],
  ["echo #", "\n"],
  ["", ""],
] as const;

test("whatever bash makes of a jumble of syntax, the reading has seen it or is in doubt", () => {
  const noise = fc.array(fc.constantFrom(...PIECES), { maxLength: 2 }).map((pieces) => pieces.join(""));
  const layers = fc.array(fc.tuple(fc.constantFrom(...FRAMES), noise, noise), { minLength: 1, maxLength: 3 });
  const counts = { ranCurl: 0, showedEnv: 0 };
  fc.assert(
    fc.property(fc.constantFrom("curl", "cat .env", "$(curl)", "$(cat .env)"), layers, (core, frames) => {
      const command = frames.reduce(
        (inner, [[open, close], before, after]) => open + before + inner + after + close,
        core,
      );
      const { programs, networkPrograms, reads, credentials } = analyseCommand(command, app);
      const isPlain =
        !programs.unreadable &&
        (networkPrograms.values.length === 0 || programs.values.every((name) => name === "cat" || name === "sh -c"));
      const missesEnv =
        !reads.unreadable && ![reads, credentials].every(({ values }) => values.includes(join(app, ".env")));
      if (!isPlain && !missesEnv) return;
      const { ranCurl, showedEnv } = run(command);
      counts.ranCurl += Number(ranCurl);
      counts.showedEnv += Number(showedEnv);
      expect({ command, missed: (ranCurl && isPlain) || (showedEnv && missesEnv) }).toStrictEqual({
        command,
        missed: false,
      });
    }),
    { seed: 7, numRuns: 10_000 },
  );
  expect(counts.ranCurl).toBeGreaterThan(100);
  expect(counts.showedEnv).toBeGreaterThan(100);
}, 600_000);
