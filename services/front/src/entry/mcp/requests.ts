/** Reads the tool name and the arguments that are judged out of an MCP request. */

import type { JsonObject } from "@headgate/policy";
import { ProtocolError, ProtocolErrorCode, type Request } from "@modelcontextprotocol/server";
import { jsonObject, name } from "../../http/schemas.ts";

/** The members of each judged method that go to the upstream, and so are its arguments. */
const JUDGED_MEMBERS: Readonly<Record<string, readonly string[]>> = {
  "tools/call": [],
  "resources/read": ["uri"],
  "resources/subscribe": ["uri"],
  "prompts/get": ["name", "arguments"],
  "completion/complete": ["ref", "argument", "context"],
};

/** Whether a method can read or send data, and so needs a verdict. */
export function isJudged(method: unknown): boolean {
  return typeof method === "string" && Object.hasOwn(JUDGED_MEMBERS, method);
}

/** Returns the tool that a request calls. For a method other than `tools/call`, that is the method's name. */
export function parseToolName({ method, params }: Request): string {
  const tool = name.safeParse(method === "tools/call" ? params?.name : method);
  if (!tool.success)
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, `Invalid tool name: ${tool.error.issues[0]?.message}`);
  return tool.data;
}

/**
 * Returns the arguments to judge. It refuses an integer past 2^53, because the SDK's parser has already rounded it, and
 * the wrong number must not reach a tool.
 */
export function parseArguments({ method, params = {} }: Request): JsonObject {
  const given = (JUDGED_MEMBERS[method] ?? []).filter((member) => params[member] !== undefined);
  const members = Object.fromEntries(given.map((member) => [member, params[member]]));
  const args = jsonObject.parse(method === "tools/call" ? (params.arguments ?? {}) : members);
  refuseLongIntegers(args, "arguments");
  return args;
}

/**
 * Adds what the client sent in a later round to the arguments. It goes to the upstream too, so exposure rules must see
 * it.
 */
export function withAdditions(args: JsonObject, additions: object): JsonObject {
  const added: JsonObject = JSON.parse(JSON.stringify(additions));
  const hidden = Object.keys(added).find((key) => Object.hasOwn(args, key));
  if (hidden) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `An argument may not be named '${hidden}'`);
  return { ...args, ...added };
}

function refuseLongIntegers(value: unknown, key: string): void {
  if (Array.isArray(value)) for (const item of value) refuseLongIntegers(item, key);
  else if (typeof value === "object") for (const name in value) refuseLongIntegers(Reflect.get(value, name), name);
  if (typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER || Math.abs(value) >= 1e21) return;
  throw new ProtocolError(
    ProtocolErrorCode.InvalidParams,
    `'${key}' is an integer past 2^53, which the gateway would round: send it as a string`,
  );
}
