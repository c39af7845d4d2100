// Rewrites src/kafka-jars.json from the pom.xml beside this file. It needs Maven. Run it with: npm run pin-kafka -w
// infra
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Artifact, sha256Of } from "../src/maven.ts";

const LISTED_JAR = /^\s+([^:\s]+):([^:]+):jar:([^:]+):\w+:(.+\.jar)/gm;

const scratch = mkdtempSync(join(tmpdir(), "headgate-pin-"));
const listPath = join(scratch, "list.txt");
const listing = ["-DincludeScope=runtime", "-DoutputAbsoluteArtifactFilename", `-DoutputFile=${listPath}`];
execFileSync("mvn", ["--quiet", "--strict-checksums", "dependency:list", ...listing], {
  cwd: import.meta.dirname,
  stdio: "inherit",
});
const list = readFileSync(listPath, "utf8");
rmSync(scratch, { recursive: true });

const jars: Artifact[] = [];
let bytes = 0;
for (const [, group = "", name = "", version = "", path = ""] of list.matchAll(LISTED_JAR)) {
  const content = readFileSync(path);
  bytes += content.length;
  jars.push({ group, name, version, sha256: sha256Of(content) });
}
jars.sort((a, b) => a.name.localeCompare(b.name, "en"));

const version = jars.find((jar) => jar.name === "kafka-clients")?.version;
if (version === undefined) throw new Error(`Maven listed no Kafka jars:\n${list}`);
const pinned = { version, megabytes: Math.round(bytes / 1e6), jars };
writeFileSync(join(import.meta.dirname, "../src/kafka-jars.json"), `${JSON.stringify(pinned, null, 2)}\n`);
