/** Runs the checks of `headgate doctor`, for each mode in which the data folder has been used. */

import { existsSync } from "node:fs";
import { presentVariables } from "@headgate/common/environment";
import { type Failure, messageOf } from "@headgate/common/errors";
import { findKafka } from "@headgate/infra";
import { FileDamaged, inspectKafkaLog, inspectSqliteLog, type KafkaInspection, type LogReader } from "@headgate/log";
import { openRegistry } from "@headgate/schemas";
import type { Keyring } from "@headgate/sealing";
import { pino } from "pino";
import { type Config, kafkaOptions, readConfig } from "../config/config.ts";
import { dataDirOf, KAFKA_DATA_DIR } from "../config/paths.ts";
import { logProblems } from "../storage/damage.ts";
import {
  emptyKafkaFailure,
  endFileProblems,
  type Folder,
  hasDecisions,
  otherLogFailure,
  readFolder,
} from "../storage/data-folder.ts";
import { changedKeysFailure } from "../storage/keyring.ts";
import { checkFiles, damageFinding } from "./files.ts";
import { type Finding, fail, ok, skip, warn } from "./finding.ts";
import { checkApiKeys, checkKeyring, checkSealedRecords } from "./keys.ts";
import { checkPolicies } from "./policies.ts";
import { checkRedis } from "./redis.ts";
import { checkTopics } from "./topics.ts";

const logger = pino({ level: "silent" });

type CheckContext = {
  readonly config: Config;
  readonly folder: Folder;
  readonly keyring: Keyring | null;
  readonly isFull: boolean;
};

/** Checks everything that a server with this environment would use, and changes none of it. */
export async function runDoctor(environment: NodeJS.ProcessEnv, version: string, isFull: boolean): Promise<Finding[]> {
  let configs: Config[][];
  try {
    configs = environmentsOf(environment).map((each) =>
      (["embedded", "kafka"] as const).map((mode) => readConfig(each, mode, version)),
    );
  } catch (error) {
    const fix = "Correct that variable: docs/configuration.md lists them";
    return Array.from(messageOf(error).split("\n"), (line) => fail("settings", line, fix));
  }
  const findings: Finding[] = [];
  for (const config of configs.flat()) {
    const folder = readFolder(config.dataDir);
    if (isInUse(config, folder)) findings.push(...(await checkMode(config, folder, isFull)));
  }
  // Remove repeats: a folder that has been used in both modes has one keyring and one set of API keys.
  return [...new Map(findings.map((finding) => [JSON.stringify(finding), finding])).values()];
}

/** The environments to check. There can be two, because `npm run start:kafka` has a default data folder of its own. */
function environmentsOf(environment: NodeJS.ProcessEnv): NodeJS.ProcessEnv[] {
  if (presentVariables(environment).HEADGATE_DATA_DIR || !existsSync(KAFKA_DATA_DIR)) return [environment];
  const onKafka = { ...environment, HEADGATE_DATA_DIR: KAFKA_DATA_DIR };
  return existsSync(dataDirOf(environment)) ? [environment, onKafka] : [onKafka];
}

/**
 * Whether a mode should be checked. The folder records which logs it has been used with, but brokers in the environment
 * always mean Kafka.
 */
function isInUse({ mode, brokers }: Config, { embedded, kafka }: Folder): boolean {
  const isKafka = kafka !== null || brokers !== undefined;
  return mode === "kafka" ? isKafka : embedded || !isKafka;
}

async function checkMode(config: Config, folder: Folder, isFull: boolean): Promise<Finding[]> {
  const { keyring, findings: fileFindings } = checkKeyring(config.keyringFile);
  const changed = keyring && changedKeysFailure(config.keyringFile, keyring, folder.keys);
  const keyringFindings = changed ? [failed("keyring", changed)] : fileFindings;
  const context = { config, folder, keyring, isFull };
  const otherLog = otherLogFailure(folder, config);
  const checkLog = config.mode === "kafka" ? checkKafka : checkEmbedded;
  const logFindings = otherLog ? [failed("log", otherLog)] : await checkLog(context);
  return [...keyringFindings, ...checkApiKeys(config), ...logFindings, ...checkFiles(config, folder, isFull)];
}

async function checkKafka(context: CheckContext): Promise<Finding[]> {
  const { config } = context;
  if (config.brokers) return [...(await checkBrokers(context, config.brokers)), ...(await checkRedis(config, logger))];
  let local: Awaited<ReturnType<typeof findKafka>>;
  try {
    local = await findKafka({ dataDir: config.dataDir, say: console.error });
  } catch (error) {
    return [fail("kafka", messageOf(error), `Mend the local Kafka in ${config.dataDir}, or restore a backup`)];
  }
  // A local Kafka is meant to have one broker, so findings about replication are left out.
  const findings = await checkBrokers(context, local.brokers).finally(local.release);
  const redisFindings = config.redisUrl === undefined ? [] : await checkRedis(config, logger);
  return [...findings.filter(({ check }) => check !== "replication"), ...redisFindings];
}

async function checkBrokers(context: CheckContext, brokers: string[]): Promise<Finding[]> {
  const { config, folder } = context;
  let kafka: KafkaInspection;
  try {
    kafka = await inspectKafkaLog(kafkaOptions(config, brokers, logger));
  } catch (error) {
    const fix = "Check HEADGATE_KAFKA_BROKERS, the login and certificates, and the ACLs in docs/operations.md";
    return [fail("kafka", messageOf(error), fix)];
  }
  const { tls, sasl } = config.kafkaSecurity;
  const reached =
    sasl?.mechanism === "plain" && !tls
      ? warn("kafka", "SASL PLAIN without TLS sends the password in clear", "Set HEADGATE_KAFKA_TLS=on, on a TLS port")
      : ok(
          "kafka",
          `brokers up: ${kafka.metadata.brokers.length}; TLS ${tls ? "on" : "off"}; SASL ${sasl?.mechanism ?? "off"}`,
        );
  const unread = [skip("sealing-keys", "the log cannot be read as it is", "Mend the topics first")];
  const recordFindings = kafka.log ? await checkRecords(context, kafka.log) : unread;
  const isEmpty = kafka.log ? !(await hasDecisions(kafka.log).catch(() => true)) : kafka.found.length === 0;
  kafka.close();
  const folderFindings = folder.kafka && isEmpty ? [failed("log", emptyKafkaFailure(config))] : [];
  return [reached, ...folderFindings, ...checkTopics(kafka, { ...config, brokers }), ...recordFindings];
}

async function checkEmbedded(context: CheckContext): Promise<Finding[]> {
  const { logFile } = context.config;
  if (!existsSync(logFile)) {
    const fix = "Set HEADGATE_DATA_DIR, or for Kafka HEADGATE_KAFKA_BROKERS, as the server has it";
    return [warn("log", `there is none at ${logFile}`, fix)];
  }
  try {
    const sqlite = inspectSqliteLog(logFile);
    if (!sqlite) return [skip("log", `a server has locked ${logFile}`, "Stop it, and run this again")];
    try {
      const problems = [...endFileProblems(context.folder, logFile), ...(await logProblems(sqlite, context.isFull))];
      if (problems.length > 0) return [damageFinding("log", logFile, problems)];
      return [ok("log", `embedded, in ${logFile}`), ...(await checkRecords(context, sqlite.log))];
    } finally {
      sqlite.close();
    }
  } catch (error) {
    if (error instanceof FileDamaged) return [damageFinding("log", logFile, error.problems)];
    const fix = "Run as its owner, or restore a backup into an empty data folder";
    return [fail("log", `cannot read ${logFile}: ${messageOf(error)}`, fix)];
  }
}

async function checkRecords({ config, keyring, isFull }: CheckContext, log: LogReader): Promise<Finding[]> {
  const registry = config.registryUrl === undefined ? undefined : await openRegistry(config.registryUrl);
  const unreadable = (check: Finding["check"], error: unknown): Finding =>
    fail(check, messageOf(error), "Make the log and any Schema Registry readable, and try again");
  let keyFindings = [skip("sealing-keys", "there is no keyring to try", "Mend the keyring first")];
  try {
    if (keyring) keyFindings = await checkSealedRecords(log, keyring, { registry, isFull });
  } catch (error) {
    return [unreadable("sealing-keys", error)];
  }
  return [...keyFindings, ...(await checkPolicies(log, registry).catch((error) => [unreadable("policies", error)]))];
}

function failed(check: Finding["check"], { message, details }: Failure): Finding {
  return fail(check, message, details.join(" "));
}
