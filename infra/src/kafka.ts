import { readFile } from "node:fs/promises";
import { join } from "node:path";
import getPort from "get-port";
import { cached } from "./cache.ts";
import { CONTAINER_BIND_HOST, dockerLauncher } from "./docker.ts";
import { engineWith } from "./docker-engine.ts";
import { findJava, JAVA_ENV } from "./java.ts";
import { kafkaCommand, kafkaFiles } from "./kafka-config.ts";
import pinned from "./kafka-jars.json" with { type: "json" };
import { launch } from "./launch.ts";
import { lock } from "./lock.ts";
import { downloadArtifact, sha256Of } from "./maven.ts";
import { nativeLauncher } from "./native.ts";
import { probe } from "./probe.ts";
import { LOOPBACK, type LocalServer, type Progress, type StartOptions } from "./server.ts";

const IMAGE = `apache/kafka:${pinned.version}`;
const IMAGE_JARS_FOLDER = "/opt/kafka/libs";
const LOCK_TRY_MS = 50;

// Length 14, Metadata (3) version 1, correlation id 0, no client id, no topics.
const METADATA_REQUEST = Buffer.from(["0000000e", "0003", "0001", "00000000", "ffff", "00000000"].join(""), "hex");
const BROKER_COUNT_OFFSET = 8;

/** Starts a single Apache Kafka node on a free port of 127.0.0.1, with its data and log in `dataDir`/kafka. */
export async function startKafka(options: StartOptions): Promise<LocalServer & { brokers: string[] }> {
  const engine = await engineWith(IMAGE, options);
  const command = engine
    ? kafkaCommand("java", IMAGE_JARS_FOLDER)
    : kafkaCommand(await findJava("Kafka", options.signal), await kafkaJars(options));
  const port = await getPort({ host: LOOPBACK });
  const controllerPort = await getPort({ host: LOOPBACK });
  const server = await launch(
    {
      name: "Kafka",
      files: kafkaFiles({ bindHost: engine ? CONTAINER_BIND_HOST : LOOPBACK, port, controllerPort }),
      launcher: engine ? dockerLauncher(engine, { image: IMAGE, command, port }) : nativeLauncher(command, JAVA_ENV),
      isReady: () => listsABroker(port),
    },
    options,
  );
  return { ...server, brokers: [`${LOOPBACK}:${port}`] };
}

/** Reaches the local Kafka of a data folder. If none is running there, it starts one, which `release` stops. */
export async function findKafka(options: StartOptions): Promise<{ brokers: string[]; release(): Promise<void> }> {
  const folder = join(options.dataDir, "kafka");
  const held = await lock(join(folder, "lock"), { say() {}, waitMs: LOCK_TRY_MS, waitingLine: "" });
  if (held) {
    await held.close();
    options.say(`Starting the local Kafka in ${folder}, to read it...`);
    const { brokers, stop } = await startKafka(options);
    return { brokers, release: stop };
  }
  const properties = await readFile(join(folder, "server.properties"), "utf8");
  const port = /^advertised\.listeners\s*=.*:(\d+)$/m.exec(properties)?.[1];
  if (port === undefined) throw new Error(`the local Kafka in ${folder} does not say which port it is on`);
  return { brokers: [`${LOOPBACK}:${port}`], release: async () => {} };
}

export function kafkaJars(progress: Progress): Promise<string> {
  const listDigest = sha256Of(JSON.stringify(pinned.jars)).slice(0, 8);
  return cached(`kafka-${pinned.version}-${listDigest}`, progress, async (folder) => {
    progress.say(`Downloading Apache Kafka ${pinned.version} (${pinned.megabytes} MB, first run only)`);
    for (const jar of pinned.jars) await downloadArtifact(jar, folder, progress.signal);
  });
}

export async function listsABroker(port: number): Promise<boolean> {
  const answer = await probe(port, METADATA_REQUEST);
  return answer.length >= BROKER_COUNT_OFFSET + 4 && answer.readInt32BE(BROKER_COUNT_OFFSET) > 0;
}
