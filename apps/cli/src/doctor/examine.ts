import { existsSync } from "node:fs";
import { inspectKafkaLog, inspectSqliteLog, type KafkaInspection, type LogReader } from "@headgate/log";
import { openRegistry } from "@headgate/schemas";
import { pino } from "pino";
import { presentVariables } from "../environment.ts";
import { messageOf } from "../failure.ts";
import { kafkaOptions } from "../serve/backends.ts";
import { type Config, readConfig } from "../serve/config.ts";
import { type Finding, fail, ok, skip, warn } from "./finding.ts";
import { checkApiKeys, checkKeyring } from "./keys.ts";
import { checkRedis } from "./redis.ts";
import { checkSealedRecords } from "./sealed-records.ts";
import { checkTopics } from "./topics.ts";

const logger = pino({ level: "silent" });

type CheckRecords = (log: LogReader) => Promise<Finding[]>;

/** Looks at what a server with this environment would use, and changes none of it. */
export async function examine(environment: NodeJS.ProcessEnv, version: string, isFull: boolean): Promise<Finding[]> {
  let config: Config;
  try {
    config = readConfig(
      environment,
      presentVariables(environment).HEADGATE_KAFKA_BROKERS ? "kafka" : "embedded",
      version,
    );
  } catch (error) {
    const mend = "Correct that variable: docs/configuration.md lists them";
    return Array.from(messageOf(error).split("\n"), (line) => fail("settings", line, mend));
  }
  const { keyring, findings: ofKeyring } = checkKeyring(config.keyringFile);
  const checkRecords: CheckRecords = async (log) => {
    if (!keyring) return [skip("sealing-keys", "there is no keyring to try", "Mend the keyring first")];
    const registry = config.registryUrl === undefined ? undefined : await openRegistry(config.registryUrl);
    return checkSealedRecords(log, keyring, { registry, isFull }).catch((error) => [
      fail("sealing-keys", messageOf(error), "Make the log and any Schema Registry readable, and try again"),
    ]);
  };
  const ofBackends = config.brokers
    ? [...(await checkKafka(config, config.brokers, checkRecords)), ...(await checkRedis(config, logger))]
    : await checkEmbedded(config, checkRecords);
  return [...ofKeyring, ...checkApiKeys(config), ...ofBackends];
}

async function checkKafka(config: Config, brokers: readonly string[], checkRecords: CheckRecords): Promise<Finding[]> {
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
  const ofRecords = kafka.log ? await checkRecords(kafka.log) : unread;
  kafka.close();
  return [reached, ...checkTopics(kafka, config), ...ofRecords];
}

async function checkEmbedded({ logFile }: Config, checkRecords: CheckRecords): Promise<Finding[]> {
  if (!existsSync(logFile)) {
    const mend = "Set HEADGATE_DATA_DIR, or for Kafka HEADGATE_KAFKA_BROKERS, as the server has it";
    return [warn("log", `there is none at ${logFile}`, mend)];
  }
  try {
    const sqlite = inspectSqliteLog(logFile);
    if (!sqlite) return [skip("sealing-keys", `a server has locked ${logFile}`, "Stop it, and run this again")];
    return [ok("log", `embedded, in ${logFile}`), ...(await checkRecords(sqlite.log).finally(sqlite.close))];
  } catch (error) {
    const mend = "Run as its owner, or restore a backup into an empty data folder";
    return [fail("log", `cannot read ${logFile}: ${messageOf(error)}`, mend)];
  }
}
