/** Runs the MCP conformance suite against a server, directly and through the gateway, and compares each check. */
import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { fileURLToPath } from "node:url";
import { ADMIN_KEY, AGENT, Client, RUNTIME_KEY } from "../support/client.ts";
import { headgate, launch, urlOf } from "../support/process.ts";
import { policy } from "../support/story.ts";
import { tally } from "../support/tally.ts";
import { startFixture } from "./support/fixture.ts";
import { listen } from "./support/listen.ts";

const SUITE = fileURLToPath(import.meta.resolve("@modelcontextprotocol/conformance/dist/index.js"));
const PRELOAD = import.meta.resolve("./support/glob-sync.mjs");

/** The checks that pass directly and fail through the gateway. docs/gateway.md lists the same. */
const EXCEPTIONS = {
  "2025-11-25": [],
  // The gateway never reads a client's Mcp-Param headers: it judges the body, and makes the upstream's from that.
  // No revision requires this scenario.
  "2026-07-28": [
    "sep-2243-server-reject-invalid-param-chars",
    "sep-2243-server-reject-param-mismatch",
    "sep-2243-server-reject-invalid-param-chars",
    "sep-2243-server-reject-param-mismatch",
    "sep-2243-server-validate-param-match",
    "sep-2243-server-reject-param-mismatch",
  ].map((id) => `http-custom-header-server-validation/${id}: SUCCESS directly, FAILURE through the gateway`),
};

const scratch = mkdtempSync(join(tmpdir(), "headgate-conformance-"));

async function checksOf(url, revision) {
  const folder = mkdtempSync(join(scratch, "checks-"));
  const args = ["server", "--url", url, "--requirements", revision, "--output-dir", folder];
  const { code, stdout, stderr } = await launch(process.execPath, ["--import", PRELOAD, SUITE, ...args]).exited;
  assert.equal(code, 0, `A scenario that ${revision} requires failed at ${url}:\n${stdout.slice(-5000)}${stderr}`);
  return readdirSync(folder).flatMap((name) => {
    const scenario = name.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, "");
    const checks = JSON.parse(readFileSync(join(folder, name, "checks.json"), "utf8"));
    return checks.map(({ id, status }) => ({ name: `${scenario}/${id}`, status }));
  });
}

/** The suite cannot send a credential, so this adds one, and changes nothing else. */
function withCredential(url) {
  return listen((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${RUNTIME_KEY}`, "x-agent-key": AGENT };
    const onward = request(url, { method: incoming.method, headers }, (answer) => {
      outgoing.writeHead(answer.statusCode, answer.headers).flushHeaders();
      pipeline(answer, outgoing, () => {});
    });
    pipeline(incoming, onward, () => {});
  });
}

const server = headgate(["serve"], {
  HEADGATE_PORT: "0",
  HEADGATE_DATA_DIR: join(scratch, "data"),
  HEADGATE_ADMIN_KEY: ADMIN_KEY,
  HEADGATE_RUNTIME_KEY: RUNTIME_KEY,
  HEADGATE_DECISION_TIMEOUT_MS: "30000",
});
const admin = new Client(await urlOf(server), ADMIN_KEY);
const [fixture, proxy] = await Promise.all([startFixture(), withCredential(`${admin.url}/gateway/fixture/mcp`)]);
try {
  await admin.register();
  await admin.savePolicy(policy);
  await admin.ok("PUT", "/v1/tenant/me/mcp-gateway/upstreams/fixture", { url: fixture.url });
  for (const [revision, exceptions] of Object.entries(EXCEPTIONS)) {
    // In turn, as one run would hear the other's change notifications.
    const direct = await checksOf(fixture.url, revision);
    const through = await checksOf(proxy.url, revision);
    // The server has no tasks, which are an extension. Any other check that fails directly would compare nothing.
    assert.deepEqual(
      direct.filter(({ name, status }) => status === "FAILURE" && !name.startsWith("tasks-")),
      [],
    );
    const namesOf = (checks) => checks.map(({ name }) => name);
    assert.deepEqual(namesOf(through), namesOf(direct));
    const differences = direct.flatMap(({ name, status }, index) => {
      const other = through[index].status;
      return other === status ? [] : `${name}: ${status} directly, ${other} through the gateway`;
    });
    const [one, other] = [direct, through].map((checks) => tally(checks.map(({ status }) => status)));
    console.log(`${revision}: ${direct.length} checks, of which ${differences.length} differ`);
    console.table({ directly: one, "through the gateway": other });
    assert.deepEqual(differences, exceptions);
  }
} finally {
  await Promise.all([proxy.close(), server.stop(), fixture.close()]);
  rmSync(scratch, { recursive: true });
}
