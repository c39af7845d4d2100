/** The configuration files and the command line of a local Kafka broker. */

import { LOG_FILE } from "./lifeline.ts";
import { LOOPBACK } from "./server.ts";

const MIB = 1024 * 1024;
const MESSAGE_BYTES_MAX = 17 * MIB;
const CLUSTER_ID = Buffer.from("headgate-local-1").toString("base64url");

export type Settings = Readonly<Record<string, string | number | boolean>>;

export type Listeners = { readonly bindHost: string; readonly port: number; readonly controllerPort: number };

// Gives a broker's configuration files, by name. Paths in them are relative to the broker's folder, so they are the
// same in a container and need no escaping.
export function kafkaFiles(
  { bindHost, port, controllerPort }: Listeners,
  overrides: Settings = {},
): Record<string, string> {
  return {
    "server.properties": properties({
      "process.roles": "broker,controller",
      "node.id": 1,
      // A static quorum stores no address, so the ports may differ at each start.
      "controller.quorum.voters": `1@${LOOPBACK}:${controllerPort}`,
      listeners: `PLAINTEXT://${bindHost}:${port},CONTROLLER://${LOOPBACK}:${controllerPort}`,
      "advertised.listeners": `PLAINTEXT://${LOOPBACK}:${port}`,
      "controller.listener.names": "CONTROLLER",
      "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
      "log.dirs": "data",
      "auto.create.topics.enable": false,
      "message.max.bytes": MESSAGE_BYTES_MAX,
      "replica.fetch.max.bytes": MESSAGE_BYTES_MAX,

      "offsets.topic.replication.factor": 1,
      "offsets.topic.num.partitions": 1,
      "transaction.state.log.replication.factor": 1,
      "transaction.state.log.min.isr": 1,
      "transaction.state.log.num.partitions": 1,
      "share.coordinator.state.topic.replication.factor": 1,
      "share.coordinator.state.topic.min.isr": 1,

      // After a kill, the broker cannot register again until its old session has run out.
      "broker.session.timeout.ms": 3000,
      "broker.heartbeat.interval.ms": 250,
      "group.initial.rebalance.delay.ms": 0,
      "group.coordinator.append.linger.ms": 0,
      "group.min.session.timeout.ms": 1000,

      "num.network.threads": 2,
      "num.io.threads": 2,
      "group.coordinator.threads": 1,
      "log.cleaner.dedupe.buffer.size": 8 * MIB,
      "log.cleaner.backoff.ms": 500,
      ...overrides,
    }),
    "log4j2.properties": properties({
      "appender.file.type": "RollingFile",
      "appender.file.name": "file",
      "appender.file.fileName": LOG_FILE,
      "appender.file.filePattern": `${LOG_FILE}.%i`,
      "appender.file.layout.type": "PatternLayout",
      "appender.file.layout.pattern": "%d %p %m%n",
      "appender.file.size.type": "SizeBasedTriggeringPolicy",
      "appender.file.size.size": "5MB",
      "appender.file.strategy.type": "DefaultRolloverStrategy",
      "appender.file.strategy.max": 1,
      "rootLogger.level": "WARN",
      "rootLogger.appenderRef.file.ref": "file",
    }),
  };
}

// The formatter writes meta.properties last, so a format that was cut short is done again.
const SCRIPT = `
[ -f data/meta.properties ] ||
  "$@" -XX:TieredStopAtLevel=1 kafka.tools.StorageTool format -t ${CLUSTER_ID} -c server.properties >/dev/null || exit
exec "$@" -XX:+ExitOnOutOfMemoryError kafka.Kafka server.properties
`;

const LOW_PAUSE_JVM_OPTIONS = [
  "-Xms512m",
  "-Xmx512m",
  "-XX:+UseG1GC",
  "-XX:MaxGCPauseMillis=10",
  "-XX:+ExplicitGCInvokesConcurrent",
];

/** The command that formats a broker's storage if that is needed, and then runs the broker. */
export function kafkaCommand(
  java: string,
  jarsFolder: string,
  tuning: readonly string[] = LOW_PAUSE_JVM_OPTIONS,
): string[] {
  const options = [
    ...tuning,
    "-Dlog4j2.configurationFile=log4j2.properties",
    // Otherwise log4j closes the file while Kafka is still saying why it stops.
    "-Dlog4j2.shutdownHookEnabled=false",
    "-Djava.net.preferIPv4Stack=true",
    // The JVM's counters are in a mapped file, so a busy disk would lengthen the pauses for garbage collection.
    "-XX:-UsePerfData",
  ];
  return ["/bin/sh", "-c", SCRIPT, "sh", java, ...options, "-cp", `${jarsFolder}/*`];
}

function properties(settings: Settings): string {
  return Object.entries(settings)
    .map(([key, value]) => `${key}=${value}\n`)
    .join("");
}
