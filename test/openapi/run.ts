/** Runs schemathesis over every operation of an embedded server's OpenAPI document. It needs python3 and pip. */
import { hash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { cached } from "../../infra/src/cache.ts";
import { outputOf } from "../../infra/src/run.ts";
import { operationsOf } from "../e2e/support/operations.ts";
import { ADMIN_KEY, Client, OPERATOR_KEY, RUNTIME_KEY } from "../support/client.ts";
import { headgate, launch, urlOf } from "../support/process.ts";
import { seed } from "./scenes.ts";

const { values: options, positionals: passedOn } = parseArgs({
  allowPositionals: true,
  options: { long: { type: "boolean" }, examples: { type: "string" }, seed: { type: "string", default: "1" } },
});

const CHECKS = [
  "not_a_server_error",
  "status_code_conformance",
  "content_type_conformance",
  "response_schema_conformance",
];
/** One needs a person's login at a provider, which the end-to-end tests have. Schemathesis only reads the other. */
const NEVER_SUCCEEDS = ["POST /v1/auth/openid/finish", "GET /openapi.json"];

async function installSchemathesis(): Promise<string> {
  const requirements = join(import.meta.dirname, "requirements.txt");
  // Some of the packages are compiled for their Python.
  const digest = hash("sha256", (await outputOf("python3", ["--version"])) + readFileSync(requirements, "utf8"));
  return cached(`schemathesis-${digest.slice(0, 12)}`, { say: console.log }, async (folder) => {
    const flags = ["--quiet", "--no-deps", "--only-binary", ":all:", "--target", folder];
    await outputOf("python3", ["-m", "pip", "install", ...flags, "--requirement", requirements]);
  });
}

async function listen(answer: (body: string, url: string) => Promise<object>) {
  const server = createServer(async (request, response) => {
    response.setHeader("content-type", "application/json");
    try {
      response.end(JSON.stringify(await answer(await text(request), url)));
    } catch (error) {
      response.writeHead(500).end(String(error.stack));
    }
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return url;
}

const packages = await installSchemathesis();
// The one host that the server may call. Its one answer will do for a sink, a key set and a provider's discovery.
const mock = await listen(async (_body, url) => ({ code: 0, keys: [], issuer: url, authorization_endpoint: url }));
const folder = mkdtempSync(join(tmpdir(), "headgate-openapi-"));
const server = headgate(["serve"], {
  HEADGATE_PORT: "0",
  HEADGATE_DATA_DIR: join(folder, "data"),
  HEADGATE_ADMIN_KEY: ADMIN_KEY,
  HEADGATE_RUNTIME_KEY: RUNTIME_KEY,
  HEADGATE_OPERATOR_KEY: OPERATOR_KEY,
  HEADGATE_ALLOWED_HOSTS: new URL(mock).host,
  HEADGATE_AUDIT_SIGNING_INTERVAL_MS: "500",
  // A busy machine must not pass for an outage.
  HEADGATE_DECISION_TIMEOUT_MS: "30000",
});

try {
  const client = new Client(await urlOf(server), ADMIN_KEY);
  const operations = operationsOf(await client.ok("GET", "/openapi.json"));
  const statusesFile = join(folder, "statuses.json");
  const flags = {
    checks: CHECKS.join(),
    seed: options.seed,
    "max-examples": options.examples ?? (options.long ? "100" : "3"),
    "generation-with-security-parameters": "false",
    "generation-database": "none",
    "suppress-health-check": "all",
    "max-redirects": "0",
    "request-timeout": "60",
    warnings: "off",
  };
  const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
  const config = options.long ? [] : ["--config-file", join(import.meta.dirname, "short.toml")];
  const fuzzer = launch(
    "python3",
    [
      "-m",
      "schemathesis.cli",
      ...config,
      "run",
      `${client.url}/openapi.json`,
      "--no-shrink",
      "--no-color",
      ...args,
      ...passedOn,
    ],
    {
      PYTHONPATH: packages,
      PYTHONPYCACHEPREFIX: join(packages, "compiled"),
      SCHEMATHESIS_HOOKS: join(import.meta.dirname, "hooks.py"),
      SCENES_URL: await listen((stage) => seed(client, operations, stage, mock)),
      STATUSES_FILE: statusesFile,
    },
    folder,
  );
  fuzzer.child.stdout.pipe(process.stdout);
  fuzzer.child.stderr.pipe(process.stderr);
  const { code } = await fuzzer.exited;

  const statuses = JSON.parse(readFileSync(statusesFile, "utf8"));
  const totals = {};
  for (const [status, count] of Object.values(statuses).flatMap(Object.entries)) {
    totals[status] = (totals[status] ?? 0) + count;
  }
  const unreached = operations
    .map(({ name }) => name)
    .filter((name) => !Object.keys(statuses[name] ?? {}).some((status) => status.startsWith("2")));
  console.log("Answers by status:", totals);
  console.log(`${operations.length - unreached.length} of ${operations.length} operations gave a 2xx`);
  for (const name of unreached) console.log(`  Not ${name}:`, statuses[name] ?? "never called");
  // A hook answers 200 whatever happens, and a service may fail after its request has been answered.
  const logged =
    `${server.output.stdout}${server.output.stderr}`.match(/^.*"level":(50|60|"error"|"fatal").*$/gm) ?? [];
  console.log(`The server logged ${logged.length} errors`, ...logged.slice(0, 5).map((line) => `\n${line}`));
  const isPassed = code === 0 && logged.length === 0 && unreached.every((name) => NEVER_SUCCEEDS.includes(name));
  process.exitCode = isPassed ? 0 : 1;
} finally {
  await server.stop();
  rmSync(folder, { recursive: true });
}
