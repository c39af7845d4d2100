/** The server's configuration: every environment variable, its default, and the settings that each service gets. */

import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { hostPattern } from "@headgate/common/allowed-hosts";
import { presentVariables } from "@headgate/common/environment";
import { HOW_TO_MAKE_A_KEY, weaknessOf } from "@headgate/front/key-strength";
import { tenantId } from "@headgate/front/settings";
import type { KafkaLogOptions } from "@headgate/log";
import { SIEM_TOPICS } from "@headgate/schemas";
import type { Logger } from "pino";
import { z } from "zod";
import { ConnectionVariables, readConnections } from "./connections.ts";
import { dataDirOf, keyringFileOf } from "./paths.ts";
import { SECRETS, withSecretsFromFiles } from "./secret-files.ts";
import { readUpstreams } from "./upstreams-file.ts";
import { commaList, httpUrl, integer, oneOf, onOrOff } from "./variables.ts";

const PARTITIONS = 4;

const key = z
  .string()
  .regex(/^[\x21-\x7e]{1,512}$/, "must be printable ASCII with no spaces, as it goes in a header")
  .superRefine((value, context) => {
    const weakness = weaknessOf(value);
    if (weakness) context.addIssue(`could be guessed, since ${weakness}. ${HOW_TO_MAKE_A_KEY}.`);
  });

const webOrigin = z
  .url({ protocol: /^https?$/, error: "must be origins such as https://app.example.com" })
  .transform((url) => new URL(url).origin);

const Environment = z
  .object({
    HEADGATE_HOST: z.string().default("127.0.0.1"),
    HEADGATE_PORT: integer(0, 65_535).default(8787),
    HEADGATE_METRICS_PORT: integer(0, 65_535).optional(),
    HEADGATE_TENANT: tenantId.default("default"),
    HEADGATE_ADMIN_KEY: key.optional(),
    HEADGATE_RUNTIME_KEY: key.optional(),
    HEADGATE_OPERATOR_KEY: key.optional(),
    ...ConnectionVariables.shape,
    HEADGATE_KAFKA_SESSION_TIMEOUT_MS: integer(1000, 300_000).optional(),
    HEADGATE_KAFKA_REPLICATION_FACTOR: integer(1, 16).optional(),
    HEADGATE_TOPIC_PREFIX: z
      .string()
      .regex(/^[\w.-]{0,200}$/, "may hold letters, digits, '_', '.' and '-'")
      .default(""),
    HEADGATE_PARTITIONS: integer(1, 256).optional(),
    HEADGATE_DECISION_TIMEOUT_MS: integer(100, 60_000).default(3000),
    HEADGATE_DRAIN_MS: integer(0, 600_000).default(0),
    HEADGATE_IN_FLIGHT_MAX: integer(2, 1_000_000).default(8192),
    HEADGATE_SPOOL_BYTES_MAX: integer(0, 2 ** 32).default(128 * 1024 * 1024),
    HEADGATE_CHECKPOINT_INTERVAL_MS: integer(10, 3_600_000).default(30_000),
    HEADGATE_CACHED_FACTS_MAX: integer(1, 100_000_000).default(50_000),
    HEADGATE_SIGNING_KEY_ROTATION_MS: integer(1000, 30 * 86_400_000).default(86_400_000),
    HEADGATE_ALLOWED_HOSTS: commaList.pipe(z.array(hostPattern)).optional(),
    HEADGATE_SINK_FILES: commaList
      .pipe(z.array(z.string().regex(/^[\w.-]+=./, "must be name=path, with commas between")))
      .default([]),
    HEADGATE_SIEM_TOPICS: commaList.pipe(z.array(oneOf([...SIEM_TOPICS, "none"]))).optional(),
    HEADGATE_AUDIT_SIGNING_INTERVAL_MS: integer(10, 3_600_000).default(10_000),
    HEADGATE_PUBLIC_URL: httpUrl.optional(),
    HEADGATE_SIGN_IN_TTL_MS: integer(1000, 30 * 86_400_000).default(12 * 3_600_000),
    HEADGATE_UPSTREAMS_FILE: z.string().optional(),
    HEADGATE_GATEWAY_ORIGINS: commaList.pipe(z.array(webOrigin)).default([]),
    HEADGATE_LOG_LEVEL: oneOf(["debug", "info", "warn", "error", "silent"]).optional(),
    SHIELD_XFLOW: onOrOff.default(true),
    SHIELD_REGISTRY_WRITE_SCOPE: oneOf(["off", "warn", "enforce"]).default("enforce"),
  })
  .refine(
    ({ HEADGATE_ADMIN_KEY, HEADGATE_RUNTIME_KEY, HEADGATE_OPERATOR_KEY }) => {
      const keys = [HEADGATE_ADMIN_KEY, HEADGATE_RUNTIME_KEY, HEADGATE_OPERATOR_KEY].filter(Boolean);
      return new Set(keys).size === keys.length;
    },
    { path: ["HEADGATE_ADMIN_KEY"], error: `the admin, runtime and operator keys must differ. ${HOW_TO_MAKE_A_KEY}.` },
  );

/** Every name that `readConfig` reads. */
export const VARIABLES: readonly string[] = [
  ...Object.keys(Environment.shape),
  ...SECRETS.map((name) => `${name}_FILE`),
  "HEADGATE_DATA_DIR",
  "HEADGATE_KEYRING_FILE",
];

/** Every setting of a server. */
export type Config = ReturnType<typeof readConfig>;

/** Reads and checks every setting, before anything starts. Its error has one line for each variable that is wrong. */
export function readConfig(environment: NodeJS.ProcessEnv, mode: "embedded" | "kafka", version: string) {
  const result = Environment.safeParse(withSecretsFromFiles(presentVariables(environment)));
  if (!result.success) {
    throw new Error(result.error.issues.map(({ path, message }) => `${String(path[0])}: ${message}`).join("\n"));
  }
  const variables = result.data;
  const dataDir = resolve(dataDirOf(environment));
  const outbound = {
    // With no operator's key there is one tenant, whose admin is the operator.
    allowedHosts: variables.HEADGATE_ALLOWED_HOSTS ?? (variables.HEADGATE_OPERATOR_KEY ? [] : ["*"]),
    sinkFiles: new Map(variables.HEADGATE_SINK_FILES.map(namedPath)),
  };
  return {
    mode,
    dataDir,
    logFile: join(dataDir, "log.sqlite"),
    keyringFile: keyringFileOf(environment),
    logLevel: variables.HEADGATE_LOG_LEVEL,
    metricsAt:
      variables.HEADGATE_METRICS_PORT === undefined
        ? null
        : { host: variables.HEADGATE_HOST, port: variables.HEADGATE_METRICS_PORT },
    ...readConnections(variables),
    partitionsAskedFor: variables.HEADGATE_PARTITIONS,
    layout: {
      topicPrefix: variables.HEADGATE_TOPIC_PREFIX,
      partitions: variables.HEADGATE_PARTITIONS ?? PARTITIONS,
      replicationFactor: variables.HEADGATE_KAFKA_REPLICATION_FACTOR,
      sessionTimeoutMs: variables.HEADGATE_KAFKA_SESSION_TIMEOUT_MS,
    },
    decider: {
      snapshotIntervalMs: variables.HEADGATE_CHECKPOINT_INTERVAL_MS,
      cachedFactsMax: variables.HEADGATE_CACHED_FACTS_MAX,
    },
    approvals: { keyRotationMs: variables.HEADGATE_SIGNING_KEY_ROTATION_MS },
    sinks: {
      ...outbound,
      version,
      publicUrl: variables.HEADGATE_PUBLIC_URL,
      indexDir: join(dataDir, `audit-${mode}`),
      // Nothing outside can read the embedded log.
      siemTopics: SIEM_TOPICS.filter((topic) => variables.HEADGATE_SIEM_TOPICS?.includes(topic) ?? mode === "kafka"),
      signingIntervalMs: variables.HEADGATE_AUDIT_SIGNING_INTERVAL_MS,
    },
    front: {
      host: variables.HEADGATE_HOST,
      port: variables.HEADGATE_PORT,
      version,
      workerFile: fileURLToPath(new URL("front-worker.js", import.meta.url)),
      consoleDir: fileURLToPath(new URL("console", import.meta.url)),
      publicUrl: variables.HEADGATE_PUBLIC_URL,
      signInTtlMs: variables.HEADGATE_SIGN_IN_TTL_MS,
      spoolFile: join(dataDir, `spool-${mode}.sqlite`),
      spoolBytesMax: variables.HEADGATE_SPOOL_BYTES_MAX,
      decisionTimeoutMs: variables.HEADGATE_DECISION_TIMEOUT_MS,
      drainMs: variables.HEADGATE_DRAIN_MS,
      inFlightMax: variables.HEADGATE_IN_FLIGHT_MAX,
      keyRotationMs: variables.HEADGATE_SIGNING_KEY_ROTATION_MS,
      ...outbound,
      upstreams: readUpstreams(variables.HEADGATE_UPSTREAMS_FILE, variables.HEADGATE_TENANT),
      gatewayOrigins: variables.HEADGATE_GATEWAY_ORIGINS,
      writeGate: variables.SHIELD_REGISTRY_WRITE_SCOPE,
      flowControlOff: !variables.SHIELD_XFLOW,
      operatorKey: variables.HEADGATE_OPERATOR_KEY,
      firstTenant: {
        id: variables.HEADGATE_TENANT,
        admin: variables.HEADGATE_ADMIN_KEY,
        runtime: variables.HEADGATE_RUNTIME_KEY,
      },
    },
  };
}

function namedPath(text: string): [name: string, path: string] {
  const at = text.indexOf("=");
  return [text.slice(0, at), resolve(text.slice(at + 1))];
}

/** The options with which to open or inspect the log on the given brokers. */
export function kafkaOptions(config: Config, brokers: readonly string[], logger: Logger): KafkaLogOptions {
  return { ...config.layout, ...config.kafkaSecurity, brokers, clientId: "headgate", logger };
}
