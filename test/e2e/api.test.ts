import { join } from "node:path";
import { Validator } from "@seriousme/openapi-schema-validator";
import { Ajv2020 } from "ajv/dist/2020.js";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { describeModes, startServer } from "../support/server.ts";
import { describeAccess } from "./api/access.ts";
import { describeAgentTokens } from "./api/agent-tokens.ts";
import { describeApprovals } from "./api/approvals.ts";
import { describeAudit } from "./api/audit.ts";
import { describeCalls } from "./api/calls.ts";
import { describeCapabilities } from "./api/capabilities.ts";
import { describeConsoleFiles } from "./api/console.ts";
import { describeDismissal } from "./api/dismissal.ts";
import { describeFuzz } from "./api/fuzz.ts";
import { describeGateway } from "./api/gateway.ts";
import { describeGrants } from "./api/grants.ts";
import { describeHooks } from "./api/hooks.ts";
import { describeLifetimes } from "./api/lifetimes.ts";
import { describeLimits } from "./api/limits.ts";
import { describeMandates } from "./api/mandates.ts";
import { describeMasking } from "./api/masking.ts";
import { describeMisspellings } from "./api/misspellings.ts";
import { describeOpenId, startCompanyProvider } from "./api/openid.ts";
import { describeOutputs } from "./api/outputs.ts";
import { describePolicy } from "./api/policy.ts";
import { describeProvenance } from "./api/provenance.ts";
import { describeReferences } from "./api/references.ts";
import { describeRegistry } from "./api/registry.ts";
import { describeReplay } from "./api/replay.ts";
import { describeRuns } from "./api/runs.ts";
import { describeSignIns } from "./api/sign-ins.ts";
import { describeSinks } from "./api/sinks.ts";
import { describeSwitches } from "./api/switches.ts";
import { describeUnverifiedClaims } from "./api/unverified-claims.ts";
import { describeUploads } from "./api/uploads.ts";
import { describeUpstreams } from "./api/upstreams.ts";
import { describeUsers, startKeyHost } from "./api/users.ts";
import { describeWaits } from "./api/waits.ts";
import { MOVABLE_CLOCK } from "./support/clock.ts";
import { startUpstreamHost, withUpstream } from "./support/gateway.ts";
import { holdAnswersToOpenApi } from "./support/openapi.ts";
import { startReceivers } from "./support/receivers.ts";

// The suites share one server in each mode, as a start on Kafka takes seconds. Each test has a tenant of its own.
describeModes("the API", (mode) => {
  let server: Awaited<ReturnType<typeof startServer>>;
  let openApi: Awaited<ReturnType<typeof holdAnswersToOpenApi>>;
  let keyHost: Awaited<ReturnType<typeof startKeyHost>>;
  let upstreamHost: Awaited<ReturnType<typeof startUpstreamHost>>;
  let receivers: Awaited<ReturnType<typeof startReceivers>>;
  let provider: Awaited<ReturnType<typeof startCompanyProvider>>;
  beforeAll(async () => {
    provider = await startCompanyProvider();
    receivers = await startReceivers();
    upstreamHost = await startUpstreamHost();
    keyHost = await startKeyHost();
    server = await startServer(mode, {
      ...MOVABLE_CLOCK,
      HEADGATE_AUDIT_SIGNING_INTERVAL_MS: "500",
      HEADGATE_UPSTREAMS_FILE: join(import.meta.dirname, "support/upstreams.yaml"),
      HEADGATE_ALLOWED_HOSTS: `${new URL(keyHost.url).host},${upstreamHost.host},${receivers.host},${provider.host}`,
    });
    openApi = await holdAnswersToOpenApi(server.admin);
  });
  afterAll(async () => {
    openApi?.stop();
    await server?.remove();
    await keyHost?.close();
    upstreamHost?.close();
    await receivers?.close();
    provider?.close();
  });
  const newTenant = (policy?: object) => server.admin.newTenant(policy);
  const newGateway = async (policy?: object, ...served) =>
    withUpstream(await newTenant(policy), upstreamHost.serve(...served));

  describeCalls(newTenant);
  describeOutputs(newTenant);
  describeHooks(newTenant);
  describePolicy(newTenant);
  describeRegistry(newTenant);
  describeApprovals(newTenant);
  describeWaits(newTenant);
  describeGrants(newTenant);
  describeDismissal(newTenant);
  describeReplay(newTenant);
  describeAudit(newTenant, () => receivers);
  describeSinks(newTenant, () => receivers);
  describeUsers(newTenant, () => keyHost);
  describeAgentTokens(newTenant);
  describeCapabilities(newTenant);
  describeUpstreams(
    newGateway,
    () => upstreamHost,
    () => server.admin,
  );
  describeGateway(newGateway);
  describeReferences(newGateway, () => server.env.HEADGATE_DATA_DIR);
  describeMasking(newGateway);
  describeProvenance(newGateway, mode, () => server.env.HEADGATE_DATA_DIR);
  describeMandates(newGateway);
  describeRuns(newGateway);
  describeAccess(newTenant, () => openApi.operations);
  describeSignIns(newTenant, () => openApi.operations);
  describeOpenId(
    newTenant,
    () => provider,
    () => keyHost,
    () => server.env.HEADGATE_DATA_DIR,
  );
  describeUnverifiedClaims(newTenant, () => provider);
  describeConsoleFiles(() => server.admin.url);
  describeLimits(newTenant, mode);
  describeMisspellings(newTenant);
  describeUploads(newTenant);

  describe("the server's own routes", () => {
    test("health and readiness need no key", async () => {
      const anyone = server.admin.as(undefined);
      expect(await anyone.ok("GET", "/healthz")).toStrictEqual({ status: "ok" });
      expect(await anyone.ok("GET", "/readyz")).toStrictEqual({ status: "ready" });
    });

    test("metrics count calls by their action, and name no tenant", async () => {
      const { id, runtime } = await newTenant();
      const scrape = async () => (await runtime.as(undefined).send("GET", "/metrics")).text;
      const blocks = (text) => Number(/^headgate_checks_total\{action="block"\} (\d+)$/m.exec(text)?.[1] ?? 0);
      const before = await scrape();
      await runtime.check("s", { tool_name: "x", agent_key: "stranger" });
      const after = await scrape();
      expect(blocks(after)).toBe(blocks(before) + 1);
      expect(after).not.toContain(id);
    });

    test("/openapi.json is valid OpenAPI", async () => {
      const document = await server.admin.as(undefined).ok("GET", "/openapi.json");
      expect(await new Validator().validate(document)).toStrictEqual({ valid: true });
    });

    test("each parameter has a schema that is valid, and a time may be given in either form", () => {
      const ajv = new Ajv2020({ allowUnionTypes: true, validateFormats: false });
      const parameters = openApi.operations.flatMap(({ parameters = [] }) => parameters);
      expect(parameters.filter(({ schema }) => !ajv.validateSchema(schema))).toStrictEqual([]);
      const times = parameters.filter(({ name }) => name === "since" || name === "until");
      const fits = times.map(({ schema }) =>
        [1.5, "2030-01-01T00:00:00Z", "soon"].map((at) => ajv.validate(schema, at)),
      );
      expect(new Set(fits.map(String))).toStrictEqual(new Set(["true,true,false"]));
    });

    test("the tests above have had an answer from every route that it lists", () => {
      expect([...openApi.neverSucceeded]).toStrictEqual([]);
    });
  });

  describeFuzz(
    newTenant,
    () => upstreamHost,
    () => provider,
    mode === "embedded" ? 2000 : 400,
  );
  describeLifetimes(() => server, mode);
  describeSwitches(() => server);
});
