/** A real Schema Registry, for tests. */

import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import getPort from "get-port";
import { cached } from "../cache.ts";
import { findJava, JAVA_ENV } from "../java.ts";
import { launch } from "../launch.ts";
import { type Artifact, downloadArtifact } from "../maven.ts";
import { nativeLauncher } from "../native.ts";
import { probe } from "../probe.ts";
import { outputOf } from "../run.ts";
import { LOOPBACK } from "../server.ts";

const APICURIO: Artifact = {
  group: "io.apicurio",
  name: "apicurio-registry-app",
  version: "2.3.1.Final",
  suffix: "-all.tar.gz",
  sha256: "be3a1b4358cf0e4a1b11a8a4dca04ea9c25f575fb70a9fc93d3f2df0f8fbbfd8",
};
const CONFLUENT_PATH = "/apis/ccompat/v6";

/** Starts an empty, in-memory Apicurio Registry on the local Java. `url` is its Confluent-compatible base. */
export async function startRegistry(): Promise<{ url: string; stop(): Promise<void> }> {
  const say = console.log;
  const java = await findJava("Apicurio Registry");
  const program = await cached(`apicurio-${APICURIO.version}`, { say }, async (folder) => {
    say(`Downloading Apicurio Registry ${APICURIO.version} (101 MB, first run only)`);
    const archive = await downloadArtifact(APICURIO, folder);
    await outputOf("tar", ["-xzf", archive], { cwd: folder });
    await rm(archive);
  });

  const port = await getPort({ host: LOOPBACK });
  const command = [
    java,
    "-Xmx256m",
    "-XX:TieredStopAtLevel=1",
    "-Djava.net.preferIPv4Stack=true",
    `-Dquarkus.http.host=${LOOPBACK}`,
    `-Dquarkus.http.port=${port}`,
    "-jar",
    join(program, `${APICURIO.name}-${APICURIO.version}-runner.jar`),
  ];
  const launcher = nativeLauncher(command, JAVA_ENV);
  const request = `GET ${CONFLUENT_PATH}/subjects HTTP/1.1\r\nHost: ${LOOPBACK}\r\n\r\n`;
  const isReady = async () => (await probe(port, request)).toString().startsWith("HTTP/1.1 200");

  const dataDir = await mkdtemp(join(tmpdir(), "headgate-registry-"));
  const server = await launch({ name: "Apicurio", launcher, isReady }, { dataDir, say });
  return {
    url: `http://${LOOPBACK}:${port}${CONFLUENT_PATH}`,
    async stop() {
      await server.stop();
      await rm(dataDir, { recursive: true, force: true });
    },
  };
}
