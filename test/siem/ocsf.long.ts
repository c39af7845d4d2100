/** Holds the OCSF records to ocsf-json-schema, which makes JSON Schemas from OCSF's own. It needs python3 and pip. */
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { cached } from "../../infra/src/cache.ts";
import { outputOf } from "../../infra/src/run.ts";
import { ocsfOf } from "../../services/sinks/src/delivery/formats/index.ts";
import {
  atLimits,
  hostileEvents,
  REFUSED_ROUTE,
  SAMPLES,
  SERVER_INFO,
  sample,
} from "../../services/sinks/src/delivery/formats/testing/events.ts";

const PACKAGES = [
  "ocsf-json-schema==1.2.0",
  "jsonschema==4.26.0",
  "jsonschema-specifications==2025.9.1",
  "referencing==0.37.0",
  "rpds-py==2026.9.1",
  "attrs==26.1.0",
  "typing_extensions==4.16.0",
];
const SCRIPT = fileURLToPath(new URL("ocsf-validate.py", import.meta.url));

let packagesFolder: string;

beforeAll(async () => {
  // One of the packages is compiled for its Python.
  const python = await outputOf("python3", ["--version"]);
  const name = `ocsf-validator-${hash("sha256", [python, ...PACKAGES].join()).slice(0, 12)}`;
  packagesFolder = await cached(name, { say: console.log }, async (folder) => {
    const options = ["--quiet", "--no-deps", "--only-binary", ":all:", "--target", folder];
    await outputOf("python3", ["-m", "pip", "install", ...options, ...PACKAGES]);
  });
}, 600_000);

function faultsOf(records: object[]): string[][] {
  const env = { ...process.env, PYTHONPATH: packagesFolder };
  return JSON.parse(execFileSync("python3", [SCRIPT], { env, input: JSON.stringify(records), encoding: "utf8" }));
}

const recordsOf = (event) => ocsfOf(event, SERVER_INFO);

test("the records of every sample event are valid, in all five classes", () => {
  const records = [...SAMPLES, REFUSED_ROUTE].flatMap(recordsOf);
  expect(faultsOf(records)).toStrictEqual(records.map(() => []));
  expect(new Set(records.map(({ class_uid }) => class_uid))).toStrictEqual(new Set([2004, 2006, 3002, 3004, 6003]));
});

test("so are those with hostile names, with names at their limits, and with none", () => {
  const nameless = { agent: null, user: null, session_id: null, tool: null, tool_call_id: null, guardrail: null };
  const records = [
    ...fc.sample(hostileEvents, { seed: 1, numRuns: 100 }),
    ...[sample("call", "block"), sample("output", "tagged"), REFUSED_ROUTE].map((event) => atLimits(event, "語")),
    ...SAMPLES.map((event) => ({ ...event, ...nameless })),
  ].flatMap(recordsOf);
  expect(faultsOf(records)).toStrictEqual(records.map(() => []));
});

test("the validator refuses a broken record", () => {
  const [activity, finding] = recordsOf(sample("call", "block"));
  const broken = [
    [{ ...activity, src_endpoint: undefined }, "$: required"],
    [{ ...activity, verdict: "block" }, "$: additionalProperties"],
    [{ ...activity, time: "2027-01-15T08:00:00Z" }, "$.time: type"],
    [{ ...activity, disposition_id: 77 }, "$.disposition_id: enum"],
    [{ ...activity, type_uid: 200401 }, "$.type_uid: enum"],
    [{ ...activity, actor: {} }, "$.actor: anyOf"],
    [{ ...activity, disposition: "Allowed" }, "disposition must be Blocked"],
    [{ ...finding, finding_info: { title: "No uid" } }, "$.finding_info: required"],
  ];
  expect(faultsOf(broken.map(([record]) => record))).toStrictEqual(broken.map(([, fault]) => [fault]));
});
