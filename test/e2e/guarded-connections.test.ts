/**
 * Shows that each kind of connection to a tenant's URL goes through the check of its addresses. Loopback stands in for
 * the link-local range here, so a connection that escaped the check would reach only this test's own server.
 */
import { once } from "node:events";
import { createServer } from "node:net";
import { afterAll, expect, test, vi } from "vitest";
import { describeOidcError, discover } from "../../services/front/src/admin/sign-in/openid.ts";
import { toUpstreamFailure } from "../../services/front/src/entry/mcp/failures.ts";
import { createTransport } from "../../services/front/src/entry/mcp/transports.ts";
import { verifiedUser } from "../../services/front/src/firewall/users.ts";
import { numbered, opened } from "../../services/sinks/src/delivery/transports/testing/sending.ts";

vi.mock("../../packages/common/src/link-local.ts", async (original) => ({
  ...(await original()),
  isLinkLocal: (host) => host === "127.0.0.1" || host === "::1",
}));

let connections = 0;
const server = createServer((socket) => {
  connections += 1;
  socket.destroy();
}).listen(0, "127.0.0.1");
await once(server, "listening");
afterAll(() => void server.close());

const host = `localhost:${server.address().port}`;
const allowedHosts = ["*"];

const sink = (settings) => async () => (await opened(settings, { allowedHosts }).send(numbered(1)))[0].reason;

async function fetchProviderKeys() {
  const provider = { issuer: "i", audience: "a", jwksUrl: `http://${host}/keys` };
  const stream = { control: { of: () => ({ read: () => provider }) }, async catchUp() {} };
  const logged = [];
  const front = {
    stream,
    settings: { allowedHosts },
    logger: { warn: ({ err }) => logged.push(describeOidcError(err)) },
  };
  const jwt = `${Buffer.from('{"alg":"ES256"}').toString("base64url")}.e30.AA`;
  await expect(verifiedUser(front, "t", jwt)).rejects.toThrow("keys cannot be fetched");
  return logged[0];
}

test.for([
  ["an identity provider", fetchProviderKeys],
  ["a sink over HTTP", sink({ type: "webhook", url: `http://${host}`, secret: `whsec_${"A".repeat(32)}` })],
  ["a syslog sink", sink({ type: "syslog", url: `tcp://${host}` })],
  [
    "an upstream",
    () =>
      createTransport({ route: "r", transport: "http", url: `http://${host}`, headers: {}, allowedHosts }, () => {})
        .send({ jsonrpc: "2.0", id: 1, method: "ping" })
        .catch((error) => toUpstreamFailure("r", error).message),
  ],
  [
    "a sign-in provider",
    () =>
      discover({ settings: { allowedHosts } }, "t", {
        issuer: `http://${host}`,
        clientId: "c",
        clientSecret: null,
      }).catch(describeOidcError),
  ],
])("%s does not connect to a name that resolves to a barred address", async ([, attempt]) => {
  const before = connections;
  expect(await attempt()).toContain("leads to a link-local or cloud metadata address");
  expect(connections).toBe(before);
});
