/** Installs the real Claude Code, and runs it so that it can reach nothing but stand-ins on loopback. */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { cached } from "../../../infra/src/cache.ts";

const VERSION = "2.1.358";

/** Gives the path of the program, which comes in a package for each platform. */
export async function installClaude(): Promise<string> {
  const platform = `${process.platform}-${process.arch}`;
  const folder = await cached(`claude-code-${VERSION}-${platform}`, { say: console.log }, async (prefix) => {
    const args = ["install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", prefix];
    await promisify(execFile)("npm", [...args, `@anthropic-ai/claude-code@${VERSION}`], { cwd: prefix });
  });
  return join(folder, "node_modules/@anthropic-ai", `claude-code-${platform}`, "claude");
}

/** Claude Code's whole environment. It inherits nothing. */
export function environmentIn(root: string, modelUrl: string): Record<string, string> {
  return {
    PATH: "/usr/bin:/bin",
    HOME: join(root, "home"),
    TMPDIR: join(root, "tmp"),
    CLAUDE_CODE_TMPDIR: join(root, "tmp"),
    ANTHROPIC_API_KEY: "dummy",
    ANTHROPIC_BASE_URL: modelUrl,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    DISABLE_AUTOUPDATER: "1",
    DISABLE_ERROR_REPORTING: "1",
    DISABLE_TELEMETRY: "1",
  };
}

/** One process of `claude -p`. Each prompt is sent once the turn before it has ended. */
export async function converse(program: string, args: string[], prompts: string[], options): Promise<void> {
  const formats = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
  const child = spawn(program, ["-p", ...formats, ...args], options);
  const [closed, errors] = [once(child, "close"), text(child.stderr)];
  const waiting = [...prompts];
  const sendNext = () => {
    const content = waiting.shift();
    if (content === undefined) child.stdin.end();
    else child.stdin.write(`${JSON.stringify({ type: "user", message: { role: "user", content } })}\n`);
  };
  sendNext();
  for await (const line of createInterface(child.stdout)) if (JSON.parse(line).type === "result") sendNext();
  const [code] = await closed;
  if (code !== 0) throw new Error(`Claude Code exited with ${code}: ${await errors}`);
}
