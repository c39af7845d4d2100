/**
 * Follows a guide in docs/guides as a reader would, in bash and in a scratch copy of the checkout.
 *
 * Each `sh` block is run as written. The first starts the server in one terminal, and the others share a second one.
 * A `text` block lists lines that the last `sh` block must print, in that order, where `…` stands for any text.
 * A placeholder such as `<request-id>` in a `text` block takes the printed value, which later commands then use.
 */
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { ROOT } from "../../scripts/output.ts";
import type { Environment } from "../support/process.ts";

const PLACEHOLDER = /<([a-z-]+)>/g;
const PATIENCE = { timeout: 90_000, interval: 50 };

/** Every guide tells its reader to paste this line from the server's output. */
const EXPORT_LINE = "export HEADGATE_URL=<url> HEADGATE_KEY=<admin-key>";

/** Makes a scratch folder with a home, a temporary folder, and a `clone` that is already installed and built. */
export function newScratch(): string {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "headgate-guide-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true, maxRetries: 3 }));
  for (const folder of ["home", "tmp", "clone"]) mkdirSync(join(root, folder));
  for (const name of ["package.json", "tsconfig.base.json", "examples", "scripts"]) {
    cpSync(join(ROOT, name), join(root, "clone", name), { recursive: true });
  }
  for (const name of ["node_modules", "packages", "dist"]) symlinkSync(join(ROOT, name), join(root, "clone", name));
  return root;
}

/** Follows the guide to its end, and returns all that the second terminal printed. */
export async function followGuide(name: string, root: string, settings: Environment = {}): Promise<string> {
  const guide = readFileSync(join(ROOT, "docs/guides", `${name}.md`), "utf8");
  const [start, ...blocks] = [...guide.matchAll(/^```(sh|text)\n(.*?)^```/gms)];
  expect(blocks.at(-1)?.[1], "a guide ends with a result").toBe("text");
  const env = {
    PATH: process.env.PATH,
    HOME: join(root, "home"),
    TMPDIR: join(root, "tmp"),
    HEADGATE_PORT: "0",
    // A busy test machine must not pass for an outage.
    HEADGATE_DECISION_TIMEOUT_MS: "30000",
    // The checkout is built, so npm skips the build before `start`. It also stays off the network.
    npm_config_ignore_scripts: "true",
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
    ...settings,
  };
  const [first, second] = [openTerminal(root, env), openTerminal(root, env)];

  expect(start[2]).toMatch(/^npm ci && /);
  await first.run(start[2].replace("npm ci && ", ""));
  const values = await first.prints(EXPORT_LINE);
  let terminal = first;
  for (const [, kind, text] of blocks) {
    if (kind === "text") {
      Object.assign(values, await terminal.prints(text));
    } else {
      terminal = second;
      await terminal.run(text.replace(PLACEHOLDER, (_, key) => values[key] ?? expect.fail(`<${key}> is not known`)));
    }
  }
  return second.printed();
}

function openTerminal(root: string, env: Environment) {
  // It leads a process group, so that the server and any background job can be stopped with it.
  const shell = spawn("bash", ["--norc"], { cwd: join(root, "clone"), env, detached: true });
  const closed = once(shell, "close");
  onTestFinished(async () => {
    if (shell.exitCode === null) process.kill(-shell.pid, "SIGTERM");
    await closed;
  });
  let output = "";
  let blockStart = 0;
  let blockCount = 0;
  shell.stdout.setEncoding("utf8").on("data", (text) => {
    output += text;
  });
  shell.stdin.write("exec 2>&1; shopt -s expand_aliases; set -e -o pipefail; echo '[block 0 ended]'\n");

  async function waitFor(pattern: RegExp): Promise<RegExpExecArray> {
    const printed = () => output.slice(blockStart);
    await vi.waitFor(() => shell.exitCode === null && expect(printed(), output).toMatch(pattern), PATIENCE);
    expect(shell.exitCode, `a command failed:\n${output}`).toBeNull();
    return pattern.exec(printed());
  }

  return {
    printed: () => output,
    /** Starts the commands once the previous block has ended. */
    async run(commands: string) {
      await waitFor(new RegExp(`\\[block ${blockCount} ended]`));
      blockStart = output.length;
      const file = join(root, `${shell.pid}-${++blockCount}.sh`);
      writeFileSync(file, commands);
      shell.stdin.write(`source '${file}' </dev/null; echo '[block ${blockCount} ended]'\n`);
    },
    /** Waits for the lines, and returns the values of their placeholders. */
    async prints(lines: string): Promise<Record<string, string>> {
      const names = [...lines.matchAll(PLACEHOLDER)].map(([, name]) => name);
      const [, ...values] = await waitFor(patternFor(lines));
      return Object.fromEntries(names.map((name, index) => [name, values[index]]));
    },
  };
}

/** Each line must match a whole printed line, whatever the width of its spaces. Other lines may come between. */
function patternFor(lines: string): RegExp {
  const patterns = lines
    .trim()
    .split("\n")
    .map((line) =>
      line
        .trim()
        .replace(/[.*+?^${}()|[\]\\]/g, "\\$&")
        .replace(/ +/g, " +")
        .replaceAll("…", ".*")
        .replace(PLACEHOLDER, "(\\S+)"),
    );
  return new RegExp(patterns.map((pattern) => `^ *${pattern} *\\n`).join("[^]*?"), "m");
}
