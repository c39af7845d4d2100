/** The command hook's requests to the server's hook routes. */
import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { messageOf } from "@headgate/common/errors";
import { type Fields, parseFields } from "./json.ts";
import { ANSWER_WITHIN_MS, HARNESS_KEY, RUNTIME_KEY } from "./settings.ts";

export type Route = "call" | "output" | "prompt";
export type Server = { readonly url: string; readonly agent: string };

/**
 * The result of a request. A `refused` reply also has a response for Claude Code, in which the server says what it
 * could not do.
 */
export type Reply =
  | { readonly kind: "done" | "refused"; readonly answer: Fields }
  | { readonly kind: "unreachable"; readonly cause: string };

export async function post(server: Server, route: Route, query: Record<string, string>, body: string): Promise<Reply> {
  const url = new URL(`${server.url}/v1/hooks/claude-code/${route}?${new URLSearchParams(query)}`);
  // Node's http modules load several times faster than fetch, and they follow no redirect with the key.
  const { request } = await (url.protocol === "https:" ? import("node:https") : import("node:http"));
  const key = process.env[route === "prompt" ? HARNESS_KEY : RUNTIME_KEY] ?? "";
  const headers = { "content-type": "application/json", "x-api-key": key, "x-agent-key": server.agent };
  const signal = AbortSignal.timeout(Math.max(0, Math.round(ANSWER_WITHIN_MS - performance.now())));
  const unreachable = (why: string): Reply => ({
    kind: "unreachable",
    cause: `No Headgate answers at ${server.url}: ${why}`,
  });
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, { method: "POST", headers, signal }, resolve).on("error", reject).end(body);
    });
    const answer = parseFields(await text(response));
    if (response.statusCode !== 200 || !answer) return unreachable(`another answer came, with ${response.statusCode}`);
    return { kind: response.headers["x-headgate-status"] ? "refused" : "done", answer };
  } catch (error) {
    return unreachable(signal.aborted ? "the time ran out" : messageOf(error));
  }
}
