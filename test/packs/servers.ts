/** Installs real MCP servers into the cache, outside the repository, and lists their tools. */
import { hash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import { cached } from "../../infra/src/cache.ts";
import { outputOf } from "../../infra/src/run.ts";

/** Packages, each with its exact version: `name@1.2.3` from npm, or `name==1.2.3` from PyPI. */
type Packages = { readonly npm: readonly string[] } | { readonly pypi: readonly string[] };

export type Server = Packages & {
  /** A command that the packages install. */
  readonly program: string;
  /** A conda-forge package such as `python=3.12` or `nodejs=22`, for a server that needs a newer one. */
  readonly runtime?: string;
  /** The server starts in an empty scratch folder, which is also its home, so a relative path is safe. */
  readonly args?: readonly string[];
  /** Dummy credentials, and the settings that switch all its tools on. */
  readonly env?: Readonly<Record<string, string>>;
};

export type Command = { readonly command: string; readonly args: string[]; readonly env: Record<string, string> };

const PROGRESS = { say: console.log };
const START_MS = 180_000;
/** Switches off the telemetry and update checks of the libraries that servers share. */
const QUIET = {
  DO_NOT_TRACK: "1",
  NO_UPDATE_NOTIFIER: "1",
  OTEL_SDK_DISABLED: "true",
  FASTMCP_CHECK_FOR_UPDATES: "off",
};

const cacheName = (label: string, ...parts: string[]) =>
  `${label}-${hash("sha256", [process.arch, ...parts].join()).slice(0, 12)}`;

/** Gives the `PATH` on which the server's runtime comes first. */
async function installRuntime(runtime: string | undefined): Promise<string> {
  const inherited = process.env.PATH ?? "";
  if (runtime === undefined) return inherited;
  const folder = await cached(cacheName("mcp-runtime", runtime), PROGRESS, async (into) => {
    const options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"];
    await outputOf("micromamba", ["create", ...options, "--prefix", join(into, "prefix"), runtime]);
  });
  return [join(folder, "prefix", "bin"), inherited].join(delimiter);
}

/** Installs the server once, and gives the command that starts it over stdio. */
export async function install(server: Server): Promise<Command> {
  const PATH = await installRuntime(server.runtime);
  const options = { env: { ...process.env, PATH } };
  const [args, env] = [[...(server.args ?? [])], { PATH, ...QUIET, ...server.env }];
  if ("npm" in server) {
    const folder = await cached(cacheName("mcp-npm", ...server.npm), PROGRESS, async (into) => {
      const flags = ["--silent", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"];
      await outputOf("npm", ["install", ...flags, "--prefix", into, ...server.npm]);
    });
    return { command: join(folder, "node_modules", ".bin", server.program), args, env };
  }
  // Some of the packages are compiled for their Python.
  const python = await outputOf("python3", ["--version"], options);
  const folder = await cached(cacheName("mcp-pypi", python, ...server.pypi), PROGRESS, async (into) => {
    const flags = ["--quiet", "--no-compile", "--prefer-binary", "--target", into];
    await outputOf("python3", ["-m", "pip", "install", ...flags, ...server.pypi], options);
  });
  // `-S` keeps the machine's own packages out.
  const script = join(folder, "bin", server.program);
  return { command: "python3", args: ["-S", script, ...args], env: { ...env, PYTHONPATH: folder } };
}

/** A proxy on loopback that passes nothing on, so that a server which calls its back end at start reaches no other host. */
async function startDeadEnd() {
  const proxy = createServer((_request, response) => response.writeHead(404).end());
  await once(proxy.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${proxy.address().port}`;
  const env = { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: "127.0.0.1,localhost" };
  return { env, stop: () => proxy.close() };
}

export async function listTools(server: Server): Promise<Tool[]> {
  const { command, args, env: given } = await install(server);
  const deadEnd = await startDeadEnd();
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "headgate-mcp-server-")));
  const env = { HOME: cwd, ...deadEnd.env, ...given };
  const transport = new StdioClientTransport({ command, args, env, cwd, stderr: "pipe" });
  let complaints = "";
  transport.stderr?.on("data", (text) => {
    complaints += text;
  });
  const client = new Client({ name: "headgate-test", version: "1" });
  try {
    await client.connect(transport, { timeout: START_MS });
    const tools: Tool[] = [];
    let cursor: string | undefined;
    do {
      const page = await client.listTools({ cursor }, { timeout: START_MS });
      tools.push(...page.tools);
      cursor = page.nextCursor;
    } while (cursor !== undefined);
    return tools;
  } catch (cause) {
    throw new Error(`${server.program} did not list its tools:\n${complaints.slice(-2000)}`, { cause });
  } finally {
    await client.close();
    deadEnd.stop();
    rmSync(cwd, { recursive: true, force: true });
  }
}
