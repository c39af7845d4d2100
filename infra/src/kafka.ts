/** Starts or finds the single local Kafka broker of a data folder. */

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import getPort from "get-port";
import { cached } from "./cache.ts";
import { CONTAINER_BIND_HOST, dockerLauncher } from "./docker.ts";
import { findJava, JAVA_ENV } from "./java.ts";
import { kafkaCommand, kafkaFiles } from "./kafka-config.ts";
import pinned from "./kafka-jars.json" with { type: "json" };
import { type Launcher, launch } from "./launch.ts";
import { lock } from "./lock.ts";
import { downloadArtifact, sha256Of } from "./maven.ts";
import { nativeLauncher } from "./native.ts";
import { startNativeOrContainer } from "./native-or-container.ts";
import { probe } from "./probe.ts";
import { LOOPBACK, type LocalServer, type Progress, type StartOptions } from "./server.ts";

const IMAGE = `apache/kafka:${pinned.version}`;
const IMAGE_JARS_FOLDER = "/opt/kafka/libs";
const LOCK_TRY_MS = 50;

// A minimal Kafka request: length 14, Metadata (3) version 1, correlation id 0, no client id and no topics.
const METADATA_REQUEST = Buffer.from(["0000000e", "0003", "0001", "00000000", "ffff", "00000000"].join(""), "hex");
const BROKER_COUNT_OFFSET = 8;

/** Starts a single Apache Kafka node on a free port of 127.0.0.1, with its data and log in `dataDir`/kafka. */
export async function startKafka(options: StartOptions): Promise<LocalServer & { brokers: string[] }> {
  const port = await getPort({ host: LOOPBACK });
  const controllerPort = await getPort({ host: LOOPBACK });
  const start = (bindHost: string, launcher: Launcher) => {
    const files = kafkaFiles({ bindHost, port, controllerPort });
    return launch({ name: "Kafka", files, launcher, isReady: () => listsABroker(port) }, options);
  };
  const java = findJava("Kafka", options.signal);
  const server = await startNativeOrContainer(
    {
      name: "Kafka",
      isInstalled: await java.then(Boolean, () => false),
      startNative: async () =>
        start(LOOPBACK, nativeLauncher(kafkaCommand(await java, await kafkaJars(options)), JAVA_ENV)),
      image: IMAGE,
      startContainer(engine) {
        const command = kafkaCommand("java", IMAGE_JARS_FOLDER);
        return start(CONTAINER_BIND_HOST, dockerLauncher(engine, { image: IMAGE, command, port }));
      },
    },
    options,
  );
  return { ...server, brokers: [`${LOOPBACK}:${port}`] };
}

/** Gives the address of a data folder's local Kafka. If none is running there, it starts one, which `release` stops. */
export async function findKafka(options: StartOptions): Promise<{ brokers: string[]; release(): Promise<void> }> {
  const folder = join(options.dataDir, "kafka");
  const lockFile = await lock(join(folder, "lock"), { say() {}, waitMs: LOCK_TRY_MS, waitingLine: "" });
  if (lockFile) {
    await lockFile.close();
    options.say(`Starting the local Kafka in ${folder}, to read it...`);
    const { brokers, stop } = await startKafka(options);
    return { brokers, release: stop };
  }
  const properties = await readFile(join(folder, "server.properties"), "utf8");
  const port = /^advertised\.listeners\s*=.*:(\d+)$/m.exec(properties)?.[1];
  if (port === undefined) throw new Error(`the local Kafka in ${folder} does not say which port it is on`);
  return { brokers: [`${LOOPBACK}:${port}`], release: async () => {} };
}

/** Gives the folder of Kafka's jars, and downloads them on first use. */
export function kafkaJars(progress: Progress): Promise<string> {
  const listDigest = sha256Of(JSON.stringify(pinned.jars)).slice(0, 8);
  return cached(`kafka-${pinned.version}-${listDigest}`, progress, async (folder) => {
    progress.say(`Downloading Apache Kafka ${pinned.version} (${pinned.megabytes} MB, first run only)`);
    for (const jar of pinned.jars) await downloadArtifact(jar, folder, progress.signal);
  });
}

/** Whether the Kafka on a local port is ready, which it is once its metadata lists a broker. */
export async function listsABroker(port: number): Promise<boolean> {
  const answer = await probe(port, METADATA_REQUEST);
  return answer.length >= BROKER_COUNT_OFFSET + 4 && answer.readInt32BE(BROKER_COUNT_OFFSET) > 0;
}
