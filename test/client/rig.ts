import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Session } from "@headgate/client";
import { onTestFinished, vi } from "vitest";
import { AGENT } from "../support/client.ts";
import { policy as storyPolicy } from "../support/story.ts";

/**
 * A tenant, and a relay between its sessions and the real server. The relay notes each request. `intercept` may answer
 * in the server's place, with a status, a body and headers, or may "drop" the connection.
 */
export async function rigOn(operator, policy: object = storyPolicy) {
  const { admin, runtime } = await operator.newTenant(policy);
  const relay = createServer(async (request, response) => {
    const body = await text(request);
    const seen = { path: request.url, key: request.headers["x-api-key"], body: body && JSON.parse(body) };
    rig.requests.push(seen);
    const replaced = await rig.intercept(seen);
    if (replaced === "drop") return request.socket.destroy();
    if (replaced) return response.writeHead(replaced[0], replaced[2]).end(replaced[1]);
    const token = request.headers["x-agent-token"];
    const answer = await admin
      .as(seen.key)
      .send(request.method, seen.path, body || undefined, token && { "x-agent-token": token });
    response.writeHead(answer.status).end(answer.text);
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  onTestFinished(() => relay.close().closeAllConnections());

  const url = `http://127.0.0.1:${relay.address().port}`;
  const rig = {
    admin,
    runtime,
    url,
    requests: [],
    intercept: (_request): unknown => null,
    sentTo: (path) => rig.requests.filter((request) => request.path === path).map(({ body }) => body),
    session: (options = {}) => new Session({ url, key: runtime.key, agent: AGENT, id: "s", ...options }),
    /** With no relay. */
    direct: (options = {}) => rig.session({ url: runtime.url, ...options }),
    tagsOf: async (id = "s") => (await admin.records(id)).flatMap(({ tags }) => tags),
  };
  return rig;
}

export const newTool = (output: unknown = "done") => vi.fn(async (..._args) => output);

export const thrownBy = (promise) =>
  promise.then(
    (value) => Promise.reject(new Error(`it gave ${JSON.stringify(value)}`)),
    (error) => error,
  );
