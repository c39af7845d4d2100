/** Runs a stdio upstream as a child process, and exchanges MCP messages with it. */

import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import {
  deserializeMessage,
  type JSONRPCMessage,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import { gatewayLimits } from "../../limits.ts";
import type { Program } from "../../upstreams/schemas.ts";
import { NOT_MCP, TOO_LARGE } from "./failures.ts";
import { LineThrottle, splitLines } from "./line-throttle.ts";

const STDERR_CHARS_KEPT = 2000;
const GRACE_MS = 1000;
const LOOKS_LIKE_RPC = /^\s*\{\s*"(jsonrpc"|(id|result)".*"jsonrpc")/;
const HAS_GROUPS = process.platform !== "win32";
/**
 * A shell script that kills the upstream's process group if this process dies, when no code of ours can run. It waits
 * for its standard input to end, which happens only then.
 */
const WATCHDOG = 'read -r _; kill -TERM "-$0" && sleep 1 && kill -KILL "-$0"';

/**
 * An MCP transport over a program's standard streams. It owns the whole process group. The SDK's transport ends only
 * the process that it started, which for `npx` or a script is not the server, and it reads a flood with no rate limit.
 */
export class StdioTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of the program's standard error. The SDK knows a stdio transport by this member and `pid`. */
  stderr = "";
  readonly #program: Program;
  readonly #onFault: (what: string) => void;
  #child: ChildProcessWithoutNullStreams | undefined;
  #watchdog: ChildProcess | undefined;
  #exited: Promise<unknown> = Promise.resolve();
  #closing: Promise<void> | undefined;

  constructor(program: Program, onFault: (what: string) => void) {
    this.#program = program;
    this.#onFault = onFault;
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  async start(): Promise<void> {
    const { command, args, env, cwd } = this.#program;
    // Only PATH, HOME and the like are passed on, so none of this process's keys reach the program.
    const child = spawn(command, args, { cwd, env: { ...getDefaultEnvironment(), ...env }, detached: HAS_GROUPS });
    this.#child = child;
    this.#exited = once(child, "exit").catch(() => {});
    if (HAS_GROUPS && child.pid !== undefined) {
      this.#watchdog = spawn("/bin/sh", ["-c", WATCHDOG, String(child.pid)], {
        stdio: ["pipe", "ignore", "ignore"],
        env: getDefaultEnvironment(),
        detached: true,
      }).on("error", () => {});
    }
    await once(child, "spawn");
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", (text) => {
      this.stderr = `${this.stderr}${text}`.slice(-STDERR_CHARS_KEPT);
    });
    void this.#serve(child);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    const stdin = this.#child?.stdin;
    if (stdin && stdin.writableLength > gatewayLimits.resultBytesMax) this.#onFault("stopped reading its input");
    else stdin?.write(serializeMessage(message));
  }

  /** Resolves once the program has ended. */
  close(): Promise<void> {
    if (!this.#closing) {
      this.#closing = this.#end();
      this.onclose?.();
    }
    return this.#closing;
  }

  async #serve(child: ChildProcessWithoutNullStreams): Promise<void> {
    const read = this.#read(child.stdout).catch(() => {});
    await Promise.race([read, this.#exited]);
    // The last response may still be in the pipe, and a process that the program left behind may keep the pipe open.
    await withinGrace(Promise.all([read, this.#exited]));
    const { exitCode, signalCode } = child;
    if (this.#closing) return;
    if (exitCode !== null) this.#onFault(`exited with code ${exitCode}`);
    else this.#onFault(signalCode ? `was ended by ${signalCode}` : "closed its output");
  }

  async #read(stdout: Readable): Promise<void> {
    const throttle = new LineThrottle();
    let line: Uint8Array[] = [];
    let [lineBytes, junkLines] = [0, 0];
    for await (const chunk of stdout) {
      for (const { bytes, endsLine } of splitLines(chunk)) {
        if (this.#closing) break;
        line.push(bytes);
        lineBytes += bytes.length;
        if (lineBytes > gatewayLimits.resultBytesMax) return this.#onFault(TOO_LARGE);
        if (!endsLine) continue;
        const text = Buffer.concat(line).toString();
        [line, lineBytes] = [[], 0];
        const message = parseMessage(text);
        junkLines = message ? 0 : junkLines + 1;
        // Many servers print a banner or a log line here, so those are skipped. A malformed JSON-RPC message is a
        // fault.
        if (message) this.onmessage?.(message);
        else if (junkLines > gatewayLimits.junkLinesMax || LOOKS_LIKE_RPC.test(text)) return this.#onFault(NOT_MCP);
        await throttle.wait();
      }
    }
  }

  async #end(): Promise<void> {
    const child = this.#child;
    if (child?.pid === undefined) return;
    child.stdin.end();
    for (const signal of ["SIGTERM", "SIGKILL"] as const) {
      await withinGrace(this.#exited);
      try {
        process.kill(HAS_GROUPS ? -child.pid : child.pid, signal);
      } catch {
        // Nothing of the group is left.
        break;
      }
    }
    await withinGrace(this.#exited);
    this.#watchdog?.kill("SIGKILL");
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  }
}

function withinGrace(event: Promise<unknown>): Promise<unknown> {
  return Promise.race([event, sleep(GRACE_MS, undefined, { ref: false })]);
}

function parseMessage(line: string): JSONRPCMessage | undefined {
  try {
    return deserializeMessage(line);
  } catch {
    return undefined;
  }
}
