import { existsSync } from "node:fs";
import { presentVariables } from "@headgate/common/environment";
import { type Failure, messageOf } from "@headgate/common/errors";
import { findKafka } from "@headgate/infra";
import { FileDamaged, inspectKafkaLog, inspectSqliteLog, type KafkaInspection, type LogReader } from "@headgate/log";
import { openRegistry } from "@headgate/schemas";
import type { Keyring } from "@headgate/sealing";
import { pino } from "pino";
import { dataDirOf, KAFKA_DATA_DIR } from "../environment.ts";
import { kafkaOptions } from "../serve/backends.ts";
import { type Config, readConfig } from "../serve/config.ts";
import {
  emptyKafkaFailure,
  endFileProblems,
  type Folder,
  hasDecisions,
  otherLogFailure,
  readFolder,
} from "../serve/data-folder.ts";
import { changedKeys, keyringFailure } from "../serve/keyring.ts";
import { checkFiles, damageFinding, logProblems } from "./files.ts";
import { type Finding, fail, ok, skip, warn } from "./finding.ts";
import { checkApiKeys, checkKeyring } from "./keys.ts";
import { checkPolicies } from "./policies.ts";
import { checkRedis } from "./redis.ts";
import { checkSealedRecords } from "./sealed-records.ts";
import { checkTopics } from "./topics.ts";

const logger = pino({ level: "silent" });

type Subject = {
  readonly config: Config;
  readonly folder: Folder;
  readonly keyring: Keyring | null;
  readonly isFull: boolean;
};

/** Looks at what a server with this environment would use, and changes none of it. */
export async function examine(environment: NodeJS.ProcessEnv, version: string, isFull: boolean): Promise<Finding[]> {
  let configs: Config[][];
  try {
    configs = environmentsOf(environment).map((each) =>
      (["embedded", "kafka"] as const).map((mode) => readConfig(each, mode, version)),
    );
  } catch (error) {
    const mend = "Correct that variable: docs/configuration.md lists them";
    return Array.from(messageOf(error).split("\n"), (line) => fail("settings", line, mend));
  }
  const findings: Finding[] = [];
  for (const config of configs.flat()) {
    const folder = readFolder(config.dataDir);
    if (isInUse(config, folder)) findings.push(...(await examineMode(config, folder, isFull)));
  }
  // A folder that has been used in both modes has one keyring and one set of keys.
  return [...new Map(findings.map((finding) => [JSON.stringify(finding), finding])).values()];
}

/** `npm run start:kafka` has a default folder of its own. */
function environmentsOf(environment: NodeJS.ProcessEnv): NodeJS.ProcessEnv[] {
  if (presentVariables(environment).HEADGATE_DATA_DIR || !existsSync(KAFKA_DATA_DIR)) return [environment];
  const onKafka = { ...environment, HEADGATE_DATA_DIR: KAFKA_DATA_DIR };
  return existsSync(dataDirOf(environment)) ? [environment, onKafka] : [onKafka];
}

/** The folder says which logs it goes with. Brokers in the environment mean a server on Kafka, whatever it says. */
function isInUse({ mode, brokers }: Config, { embedded, kafka }: Folder): boolean {
  const isKafka = kafka !== null || brokers !== undefined;
  return mode === "kafka" ? isKafka : embedded || !isKafka;
}

async function examineMode(config: Config, folder: Folder, isFull: boolean): Promise<Finding[]> {
  const { keyring, findings: ofFile } = checkKeyring(config.keyringFile);
  const changed = keyring ? changedKeys(keyring, folder.keys) : [];
  const problem = `${changed.join(" and ")} changed since the last start`;
  const ofKeyring = changed.length > 0 ? [failed("keyring", keyringFailure(config.keyringFile, problem))] : ofFile;
  const subject = { config, folder, keyring, isFull };
  const otherLog = otherLogFailure(folder, config);
  const checkLog = config.mode === "kafka" ? checkKafka : checkEmbedded;
  const ofLog = otherLog ? [failed("log", otherLog)] : await checkLog(subject);
  return [...ofKeyring, ...checkApiKeys(config), ...ofLog, ...checkFiles(config, folder, isFull)];
}

async function checkKafka(subject: Subject): Promise<Finding[]> {
  const { config } = subject;
  if (config.brokers) return [...(await checkBrokers(subject, config.brokers)), ...(await checkRedis(config, logger))];
  let local: Awaited<ReturnType<typeof findKafka>>;
  try {
    local = await findKafka({ dataDir: config.dataDir, say: console.error });
  } catch (error) {
    return [fail("kafka", messageOf(error), `Mend the local Kafka in ${config.dataDir}, or restore a backup`)];
  }
  // One broker is all that a local Kafka is meant to have.
  const findings = await checkBrokers(subject, local.brokers).finally(local.release);
  const ofRedis = config.redisUrl === undefined ? [] : await checkRedis(config, logger);
  return [...findings.filter(({ check }) => check !== "replication"), ...ofRedis];
}

async function checkBrokers(subject: Subject, brokers: string[]): Promise<Finding[]> {
  const { config, folder } = subject;
  let kafka: KafkaInspection;
  try {
    kafka = await inspectKafkaLog(kafkaOptions(config, brokers, logger));
  } catch (error) {
    const mend = "Check HEADGATE_KAFKA_BROKERS, the login and certificates, and the ACLs in docs/operations.md";
    return [fail("kafka", messageOf(error), mend)];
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
  const ofRecords = kafka.log ? await checkRecords(subject, kafka.log) : unread;
  const isEmpty = kafka.log ? !(await hasDecisions(kafka.log).catch(() => true)) : kafka.found.length === 0;
  kafka.close();
  const ofFolder = folder.kafka && isEmpty ? [failed("log", emptyKafkaFailure(config))] : [];
  return [reached, ...ofFolder, ...checkTopics(kafka, { ...config, brokers }), ...ofRecords];
}

async function checkEmbedded(subject: Subject): Promise<Finding[]> {
  const { logFile } = subject.config;
  if (!existsSync(logFile)) {
    const mend = "Set HEADGATE_DATA_DIR, or for Kafka HEADGATE_KAFKA_BROKERS, as the server has it";
    return [warn("log", `there is none at ${logFile}`, mend)];
  }
  try {
    const sqlite = inspectSqliteLog(logFile);
    if (!sqlite) return [skip("log", `a server has locked ${logFile}`, "Stop it, and run this again")];
    try {
      const problems = [...endFileProblems(subject.folder, logFile), ...(await logProblems(sqlite, subject.isFull))];
      if (problems.length > 0) return [damageFinding("log", logFile, problems)];
      return [ok("log", `embedded, in ${logFile}`), ...(await checkRecords(subject, sqlite.log))];
    } finally {
      sqlite.close();
    }
  } catch (error) {
    if (error instanceof FileDamaged) return [damageFinding("log", logFile, error.problems)];
    const mend = "Run as its owner, or restore a backup into an empty data folder";
    return [fail("log", `cannot read ${logFile}: ${messageOf(error)}`, mend)];
  }
}

async function checkRecords({ config, keyring, isFull }: Subject, log: LogReader): Promise<Finding[]> {
  const registry = config.registryUrl === undefined ? undefined : await openRegistry(config.registryUrl);
  const unreadable = (check: Finding["check"], error: unknown): Finding =>
    fail(check, messageOf(error), "Make the log and any Schema Registry readable, and try again");
  let ofKeys = [skip("sealing-keys", "there is no keyring to try", "Mend the keyring first")];
  try {
    if (keyring) ofKeys = await checkSealedRecords(log, keyring, { registry, isFull });
  } catch (error) {
    return [unreadable("sealing-keys", error)];
  }
  return [...ofKeys, ...(await checkPolicies(log, registry).catch((error) => [unreadable("policies", error)]))];
}

function failed(check: Finding["check"], { message, details }: Failure): Finding {
  return fail(check, message, details.join(" "));
}
