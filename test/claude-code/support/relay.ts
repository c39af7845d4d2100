import { request as httpRequest } from "node:http";
import { buffer } from "node:stream/consumers";
import { listen } from "../../gateway/support/listen.ts";

const MIB = 1024 * 1024;

/** What can go wrong with a request to the server. The first three never reach it, and it refuses the others itself. */
export const FAULTS = {
  "the server cannot be reached": ({ response }) => void response.destroy(),
  "a proxy answers for the server": ({ response }) => void response.writeHead(502).end("Bad gateway"),
  "a proxy asks for a sign-in": ({ response }) => void response.writeHead(200).end("<html>Sign in</html>"),
  "the key is refused": ({ body }) => ({ key: "wrong", body }),
  "the body does not parse": ({ key, body }) => ({ key, body: body.subarray(0, -5) }),
  "the body is too large": ({ key, body }) => ({ key, body: Buffer.concat([body, Buffer.alloc(33 * MIB, " ")]) }),
  "the server is overloaded": async ({ key, body, response, url }) => {
    // Two uploads that never end take all the room that one key has for bodies.
    for (const _ of [1, 2]) {
      const upload = httpRequest(url, { method: "POST", headers: { "x-api-key": key } }).on("error", () => {});
      response.on("close", () => upload.destroy());
      await new Promise((resolve) => upload.write(Buffer.alloc(31 * MIB, " "), resolve));
    }
    return { key, body: Buffer.concat([body, Buffer.alloc(31 * MIB, " ")]) };
  },
};
export type Fault = keyof typeof FAULTS;

/** Stands between the hooks and the server. A test sets `faults.call` or `faults.output` to spoil that route. */
export async function startRelay(target: string) {
  const faults: { call?: Fault; output?: Fault } = {};
  const server = await listen(async (request, response) => {
    const sent = { key: request.headers["x-api-key"], body: await buffer(request) };
    const fault = faults[new URL(request.url, target).pathname.split("/").at(-1)];
    const passed = fault ? await FAULTS[fault]({ ...sent, response, url: target + request.url }) : sent;
    if (!passed) return;
    const headers = { "x-api-key": passed.key, "x-agent-key": request.headers["x-agent-key"] };
    const answer = await fetch(target + request.url, { method: "POST", headers, body: passed.body });
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
  });
  return { url: `http://127.0.0.1:${server.port}`, faults, close: server.close };
}
