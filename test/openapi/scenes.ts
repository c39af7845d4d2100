/** Seeds a new tenant for an operation, and says which values of its request reach what was seeded. */
import { setTimeout as sleep } from "node:timers/promises";
import { CONSOLE, signedIn } from "../e2e/support/browsers.ts";
import { bearer, issueMandate, knock, startRun } from "../e2e/support/gateway.ts";
import * as at from "../e2e/support/http.ts";
import { subject, tokenHeader } from "../e2e/support/identities.ts";
import { AGENT, type Client, flowResult, OPERATOR_KEY } from "../support/client.ts";
import { mailOut, readContract, readCustomer, policy as story, textWithSsn } from "../support/story.ts";

/** The stage on which every operation is seeded. */
const WHOLE_API = "*";
const SESSION = "s";

const policy = {
  ...story,
  stores: { disk: { writes: { tools: "file_write", param: "path" }, reads: { tools: "file_read", param: "path" } } },
};
const caller = { agent_key: AGENT, session_id: SESSION };

/** Each pattern's seed runs once for a tenant. It gives the values for the operations that the pattern matches. */
const SEEDS: [RegExp, (tenant) => Promise<object>][] = [
  [/\/shield\/(tool|session)\//, async () => ({ body: caller })],
  [/\/hooks\//, async () => ({ headers: { "x-agent-key": AGENT } })],
  [/\/policy\/(versions\/|rollback)/, async () => ({ path: { version: 1 }, body: { version: 1 } })],
  [/PUT .*\/shadow$/, async () => ({ body: { policy } })],
  [/\/replays\/\{id/, async ({ admin }) => ({ path: { id: (await admin.ok("POST", at.REPLAYS, { policy })).id } })],
  [
    /(GET|DELETE|POST) .*\/shadow/,
    async ({ admin }) => ({ body: { id: (await admin.ok("PUT", at.SHADOW, { policy })).id, force: true } }),
  ],
  [
    /\/audit\/checkpoint/,
    async ({ admin }) => {
      while ((await admin.send("GET", `${at.TRAIL}/checkpoint`)).status === 404) await sleep(50);
      return {};
    },
  ],
  [
    /\/sessions\/|\/history|\/audit/,
    async ({ admin }) => {
      await admin.output(SESSION, textWithSsn);
      const [{ record_id }] = await admin.records(SESSION);
      return { path: { session_id: SESSION }, body: { record_id } };
    },
  ],
  [
    /\/stores\//,
    async ({ admin }) => {
      await admin.check("writer", readContract);
      await admin.check("writer", { tool_name: "file_write", tool_params: { path: "notes.md" } });
      return { path: { store: "disk" }, body: { name: "notes.md" } };
    },
  ],
  [
    /\/approvals/,
    async ({ admin }) => {
      await admin.check(SESSION, readCustomer);
      const { request_id } = flowResult(await admin.check(SESSION, mailOut)).details;
      return { path: { request_id }, body: { approver: "dana" } };
    },
  ],
  [/\/agent-token$/, async ({ id }) => ({ body: { agent_id: AGENT, tenant_id: id } })],
  [
    /\/agent-auth\/revoke/,
    async ({ admin }) => {
      await tokenHeader(admin, { agent_instance_id: "spare" });
      return { body: { agent_instance_id: "spare" } };
    },
  ],
  [
    /\/cap\//,
    async ({ admin }) => {
      const headers = await tokenHeader(admin);
      const { cap_token, cap_id } = await admin.ok("POST", `${at.CAP}/mint`, { tool: "t", resource: "r" }, headers);
      return { headers, body: { session_id: subject.session_id, cap_token, cap_id, expected_tool: "t" } };
    },
  ],
  [
    /\/identity-provider/,
    async ({ admin, mock }) => {
      await admin.ok("PUT", at.PROVIDER, { issuer: mock, audience: "headgate", jwks_url: mock });
      return { body: { jwks_url: mock } };
    },
  ],
  [
    /\/upstreams/,
    async ({ admin, mock }) => {
      await admin.ok("PUT", `${at.UPSTREAMS}/tools`, { url: mock });
      return { path: { route: "tools" }, body: { url: mock } };
    },
  ],
  [/ \/api\/mandates$/, async () => ({ body: { agentId: AGENT, permissions: ["*"] } })],
  [/\/api\/agents\//, async ({ admin }) => ({ path: { id: (await issueMandate(admin)).agentId } })],
  [
    /\/api\/mandates\/\{id/,
    async (tenant) => {
      const { mandateId } = await newRun(tenant);
      const { receipts } = await tenant.admin.ok("GET", `${at.MANDATES}/${mandateId}/receipts`);
      return { path: { id: mandateId, receiptId: receipts[0].id } };
    },
  ],
  [/\/api\/runs\/\{id\}(?!\/retry)/, async (tenant) => ({ path: { id: (await newRun(tenant)).runId } })],
  [
    /\/retry/,
    async (tenant) => {
      const run = await newRun(tenant);
      await tenant.admin.ok("POST", `${run.at}/finish`, { status: "FAILED" });
      return { path: { id: run.runId } };
    },
  ],
  [
    /\/registry\//,
    async ({ admin }) => {
      await admin.register("spare");
      return { path: { agent_id: "spare" } };
    },
  ],
  [
    /\{key_id/,
    async ({ admin }) => {
      const { key_id, key } = await admin.issueKey("approver", { name: "Dana" });
      await signedIn(admin.as(key));
      return { path: { key_id } };
    },
  ],
  [
    /\/sign-in-provider|\/openid/,
    async ({ id, admin, mock }) => {
      const body = { issuer: mock, client_id: "headgate", admin_groups: ["it"] };
      await admin.ok("PUT", at.SIGN_IN_PROVIDER, body);
      return { headers: { origin: admin.url }, query: { tenant_id: id }, body: { ...body, tenant_id: id } };
    },
  ],
  [
    /\/sign-in$|\/sign-ins$/,
    async ({ admin }) => {
      const { cookies, csrfToken } = await signedIn(admin);
      const browser = { cookie: cookies.header, "x-csrf-token": csrfToken, "sec-fetch-site": "same-origin" };
      return { headers: { origin: CONSOLE }, browser };
    },
  ],
  [/\{tenant_id/, async ({ id }) => ({ path: { tenant_id: id }, body: { name: "Dana" } })],
  [/POST .*\/keys$/, async () => ({ body: { name: "Dana" } })],
  [/POST .*\/(registry|tenants)$/, async ({ id }) => ({ body: { agent_id: "new", tenant_id: `${id}-new` } })],
  [
    /\/sinks|\/status/,
    async ({ admin, mock }) => {
      const settings = { type: "splunk", url: mock, token: "token" };
      await admin.ok("PUT", `${at.SINKS}/siem`, { settings });
      return { path: { id: "siem" }, body: { settings } };
    },
  ],
];

/** With a receipt: the mandate refuses the run's one call, so no upstream is asked. */
async function newRun({ admin, mock }) {
  await admin.ok("PUT", `${at.UPSTREAMS}/tools`, { url: mock });
  const { mandateId } = await issueMandate(admin, { permissions: ["crm_*"] });
  const run = await startRun(admin, `${at.MANDATES}/${mandateId}/runs`);
  await knock(admin, bearer(run.own.key));
  return { ...run, mandateId };
}

/** Only the values that an operation has a place for. */
function only(values = {}, names: readonly string[]) {
  return Object.fromEntries(Object.entries(values).filter(([name]) => names.includes(name)));
}

export async function seed(client: Client, operations, stage: string, mock: string) {
  const { id, admin } = await client.newTenant(policy);
  const seeded = new Map();
  const scene = { headers: {}, aims: {} };
  for (const { name, description, parameters = [], requestBody } of operations) {
    if (stage !== name && stage !== WHOLE_API) continue;
    const plant = SEEDS.find(([pattern]) => pattern.test(name))?.[1];
    if (!seeded.has(plant)) seeded.set(plant, (await plant?.({ id, admin, mock })) ?? {});
    const { headers, browser, path, query, body } = seeded.get(plant);
    const schema = requestBody?.content["application/json"].schema;
    const fields = [schema, ...(schema?.anyOf ?? [])].flatMap((each) => Object.keys(each?.properties ?? {}));
    const named = parameters.map((parameter) => parameter.name);
    const key = { "x-api-key": description.includes("operator") ? OPERATOR_KEY : admin.key };
    scene.headers[name] = { ...(browser && !name.startsWith("POST") ? browser : key), ...headers };
    scene.aims[name] = { path: only(path, named), query: only(query, named), body: only(body, fields) };
  }
  return scene;
}
