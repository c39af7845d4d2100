/** Open Policy Agent from conda-forge, as the stateless engine to compare with. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { openSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import getPort from "get-port";
import { cached } from "../infra/src/cache.ts";
import { outputOf } from "../infra/src/run.ts";
import { AGENT } from "../test/support/client.ts";
import { post } from "./load.ts";
import type { Dialect } from "./mix.ts";

export const OPA_VERSION = "1.17.0";

export const opaDialect: Dialect = ({ session, tool, params, action, reads }) => {
  const call = { agent_key: AGENT, session_id: session, tool_name: tool, tool_params: params };
  const verdict = `"result":{"action":"${action}"`;
  return {
    request: post("/v1/data/flow/verdict", {}, { input: { ...call, reads: reads.map((read) => ({ tool: read })) } }),
    isRight: (answer) => answer.includes(verdict),
  };
};

/** With `logFile`, each decision is written there as a line. OPA does not sync it. */
export async function startOpa(logFile: string | null) {
  const folder = await cached(
    `opa-${OPA_VERSION}-${process.platform}-${process.arch}`,
    { say: console.error },
    install,
  );
  const address = `127.0.0.1:${await getPort({ host: "127.0.0.1" })}`;
  const flags = ["--addr", address, "--skip-version-check", "--log-level", "error"];
  if (logFile) flags.push("--set", "decision_logs.console=true");
  const child = spawn(
    join(folder, "prefix", "bin", "opa"),
    ["run", "--server", ...flags, join(import.meta.dirname, "walkthrough.rego")],
    { stdio: ["ignore", "inherit", logFile ? openSync(logFile, "a") : "inherit"] },
  );
  const exited = once(child, "exit");
  const url = `http://${address}`;
  while (!(await fetch(`${url}/health`).catch(() => null))?.ok) {
    if (child.exitCode !== null) throw new Error(`OPA exited with ${child.exitCode}`);
    await sleep(100);
  }
  return { url, pid: child.pid, stop: () => child.kill("SIGKILL") && exited };
}

async function install(folder: string): Promise<void> {
  const into = ["--prefix", join(folder, "prefix"), "--override-channels", "--channel", "conda-forge"];
  await outputOf("micromamba", ["create", "--yes", "--quiet", ...into, `opa=${OPA_VERSION}`]);
}
