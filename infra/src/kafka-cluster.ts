/** A local cluster of three Kafka nodes, for tests that stop or freeze one. */

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import getPort from "get-port";
import { findJava, JAVA_ENV } from "./java.ts";
import { kafkaJars, listsABroker } from "./kafka.ts";
import { kafkaCommand, kafkaFiles, type Settings } from "./kafka-config.ts";
import { launch } from "./launch.ts";
import { nativeLauncher } from "./native.ts";
import { LOOPBACK, type LocalServer, type StartOptions } from "./server.ts";

const NODE_IDS = [1, 2, 3];
const PID_FILE = "pid";

/**
 * Three brokers share a small machine, where the optimising compiler and a concurrent garbage collector cost more than
 * they save.
 */
const LOW_RESOURCE_JVM_OPTIONS = ["-Xmx320m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"];

const REPLICATED: Settings = {
  "default.replication.factor": NODE_IDS.length,
  "min.insync.replicas": 2,
  "offsets.topic.replication.factor": NODE_IDS.length,
  // How long a dead broker goes on leading. Kafka's default is 9 s.
  "broker.session.timeout.ms": 6000,
  "broker.heartbeat.interval.ms": 500,
};

/** One node of a local cluster. */
export type KafkaNode = {
  readonly id: number;
  readonly address: string;
  /** Starts it again, on the same ports and data. */
  start(): Promise<void>;
  /** Stops it with a controlled shutdown. */
  stop(): Promise<void>;
  /** Sends a signal to its process. After SIGKILL, this resolves once the process is gone. */
  signal(name: "SIGKILL" | "SIGSTOP" | "SIGCONT"): Promise<void>;
  /** The id of the active controller, as this node last heard. */
  controllerId(): Promise<number>;
};

/** A running local cluster. */
export type KafkaCluster = {
  readonly nodes: readonly KafkaNode[];
  readonly brokers: readonly string[];
  stop(): Promise<void>;
};

type NodePorts = { readonly id: number; readonly port: number; readonly controllerPort: number };

/** Starts three Apache Kafka nodes on the local Java. Each is both a broker and a controller. */
export async function startKafkaCluster(options: StartOptions): Promise<KafkaCluster> {
  const java = kafkaCommand(
    await findJava("Kafka", options.signal),
    await kafkaJars(options),
    LOW_RESOURCE_JVM_OPTIONS,
  );
  const command = ["/bin/sh", "-c", `echo $$ >${PID_FILE} && exec "$@"`, "sh", ...java];
  const allPorts: NodePorts[] = [];
  for (const id of NODE_IDS) {
    allPorts.push({ id, port: await getPort({ host: LOOPBACK }), controllerPort: await getPort({ host: LOOPBACK }) });
  }
  const voters = allPorts.map(({ id, controllerPort }) => `${id}@${LOOPBACK}:${controllerPort}`).join(",");
  const nodes = allPorts.map((ports) => kafkaNode(ports, voters, command, options));
  // A controlled shutdown needs a quorum, which the last nodes to stop would wait for in vain.
  const stop = async (): Promise<void> => void (await Promise.all(nodes.map((node) => node.signal("SIGKILL"))));
  const starts = await Promise.allSettled(nodes.map((node) => node.start()));
  const failure = starts.find((start) => start.status === "rejected");
  if (!failure) return { nodes, brokers: nodes.map(({ address }) => address), stop };
  await stop();
  throw failure.reason;
}

function kafkaNode(ports: NodePorts, voters: string, command: readonly string[], options: StartOptions): KafkaNode {
  const { id, port } = ports;
  const name = `Kafka-${id}`;
  const read = (file: string): Promise<string> => readFile(join(options.dataDir, name.toLowerCase(), file), "utf8");
  const settings = { ...REPLICATED, "node.id": id, "controller.quorum.voters": voters };
  const files = kafkaFiles({ ...ports, bindHost: LOOPBACK }, settings);
  let running: { readonly server: LocalServer; readonly pid: number } | null = null;
  return {
    id,
    address: `${LOOPBACK}:${port}`,
    async start() {
      const plan = { name, files, launcher: nativeLauncher(command, JAVA_ENV), isReady: () => listsABroker(port) };
      const server = await launch(plan, options);
      running = { server, pid: Number(await read(PID_FILE)) };
      // Forget the process id once the server has exited, since another process may then get it.
      void server.exited.then(() => {
        if (running?.server === server) running = null;
      });
    },
    stop: async () => running?.server.stop(),
    async signal(signal) {
      if (!running) return;
      const { server, pid } = running;
      process.kill(pid, signal);
      if (signal === "SIGKILL") await server.stop();
    },
    controllerId: async () => Number(JSON.parse(await read("data/__cluster_metadata-0/quorum-state")).leaderId),
  };
}
