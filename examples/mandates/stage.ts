/** Starts a Headgate and the example server for the demo, each in a process of its own, and removes them afterwards. */
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { z } from "zod";

const HEADGATE = join(import.meta.dirname, "../../dist/headgate.js");

export type Stage = {
  readonly url: string;
  readonly serverUrl: string;
  /** Runs the `headgate` command as the admin, and gives what it prints. */
  headgate(...args: string[]): string;
  api<Answer>(answer: z.ZodType<Answer>, method: string, path: string, body?: object): Promise<Answer>;
};

export async function onStage(play: (stage: Stage) => Promise<void>): Promise<void> {
  const [dataDir, key] = [mkdtempSync(join(tmpdir(), "headgate-demo-")), randomUUID()];
  const children: ChildProcess[] = [];

  async function start(args: string[], env: NodeJS.ProcessEnv = {}): Promise<string> {
    const child = spawn(process.execPath, args, {
      env: { PATH: process.env.PATH, ...env },
      stdio: ["ignore", "pipe", "inherit"],
    });
    children.push(child);
    for await (const line of createInterface(child.stdout)) {
      const url = /http:\S+/.exec(line)?.[0];
      if (url) return url;
    }
    throw new Error(`${args.join(" ")} did not start`);
  }

  try {
    const [url, serverUrl] = await Promise.all([
      start([HEADGATE, "serve"], { HEADGATE_PORT: "0", HEADGATE_DATA_DIR: dataDir, HEADGATE_ADMIN_KEY: key }),
      start([...process.execArgv, join(import.meta.dirname, "server.ts")]),
    ]);
    await play({
      url,
      serverUrl,
      headgate: (...args) =>
        execFileSync(process.execPath, [HEADGATE, ...args], {
          env: { HEADGATE_URL: url, HEADGATE_KEY: key },
          encoding: "utf8",
        }).trimEnd(),
      async api(answer, method, path, body) {
        const response = await fetch(url + path, {
          method,
          headers: { "x-api-key": key },
          body: body && JSON.stringify(body),
        });
        if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${await response.text()}`);
        return answer.parse(await response.json());
      },
    });
  } finally {
    await Promise.all(children.map((child) => child.kill() && once(child, "exit")));
    rmSync(dataDir, { recursive: true });
  }
}
