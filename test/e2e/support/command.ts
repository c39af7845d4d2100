import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { headgate } from "../../support/process.ts";

/** Runs `headgate` against the client's server, with its key. A line is split at its spaces. */
export function commandFor({ url, key }, env = {}) {
  return (line: string | string[], input = "") => {
    const args = typeof line === "string" ? line.split(" ") : line;
    const { child, exited } = headgate(args, { HEADGATE_URL: url, HEADGATE_KEY: key, ...env });
    child.stdin.end(input);
    return exited;
  };
}

export const printed = (stdout, stderr = "") => ({ code: 0, stdout, stderr });
export const failed = (stderr) => ({ code: 1, stdout: "", stderr });

/** A local server that stands where Headgate should. `answer` gives the status, the body and any headers. */
export async function startStandIn(answer) {
  const server = createServer(async (request, response) => {
    const [status, body, headers] = await answer(request);
    response.writeHead(status, headers).end(body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => once(server.close(), "close") };
}

/** Runs `headgate` through a relay. `meanwhile` sees each request first, and may give an answer in the server's place. */
export async function runThroughRelay(client, command: string, meanwhile) {
  const relay = await startStandIn(async (request) => {
    const [{ method, url }, body] = [request, await text(request)];
    const replacement = await meanwhile({ method, url, body }, running.child);
    if (Array.isArray(replacement)) return replacement;
    const answer = await client.send(method, url, body || undefined);
    return [answer.status, answer.text];
  });
  const running = headgate([command], { HEADGATE_URL: relay.url, HEADGATE_KEY: client.key });
  return running.exited.finally(relay.close);
}
