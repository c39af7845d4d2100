/** Builds Headgate once for each guard, without it, and checks that its test fails. Arguments pick promises by number. */
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startKafka, startRedis } from "@headgate/infra";
import { ROOT } from "../../scripts/output.ts";
import { launch } from "../support/process.ts";
import { BUILDS, buildWithout } from "./build.ts";
import { guards } from "./guards.ts";

const OUT = join(BUILDS, "headgate-guards");
const PROMISES = join(ROOT, "test/promises");

/** A title that is filled in from a table is in no file as it stands. */
function filesWith(title: string): string[] {
  const files = readdirSync(PROMISES).map((name) => join(PROMISES, name));
  const found = files.filter((file) => file.endsWith(".test.ts") && readFileSync(file, "utf8").includes(title));
  return found.length > 0 ? found : [PROMISES];
}

/** The assertion that failed. A test that passes, hangs or cannot be set up shows nothing about the guard. */
async function failureOf({ test: title, testFile }: (typeof guards)[number], folder: string, env) {
  const report = join(folder, "report.json");
  rmSync(report, { force: true });
  const args = [
    "run",
    "--project=clusters",
    "--project=integration",
    ...(testFile ? [join(ROOT, testFile)] : filesWith(title)),
    "-t",
    // A suite that runs in both modes is tried in the embedded one.
    `^(?!.*, on Kafka and Redis).*${title}`,
    "--reporter=json",
    `--outputFile=${report}`,
  ];
  await launch(join(ROOT, "node_modules/.bin/vitest"), args, env, ROOT).exited;
  const results = JSON.parse(readFileSync(report, "utf8")).testResults.flatMap((file) => file.assertionResults);
  const [message = ""] = results.flatMap((result) => (result.title === title ? result.failureMessages : []));
  return message.startsWith("AssertionError") ? message.split("\n")[0] : null;
}

const promises = process.argv.slice(2).map(Number);
const picked = guards.filter(({ promise }) => promises.length === 0 || promises.includes(promise));
const options = { dataDir: mkdtempSync(join(tmpdir(), "headgate-guards-")), say: console.log };
const [kafka, redis] = [await startKafka(options), await startRedis(options)];
let shown = 0;
const waiting = picked.values();
async function tryInTurn(folder: string) {
  for (const each of waiting) {
    await buildWithout(each, folder);
    const env = {
      HEADGATE_TEST_BIN: join(folder, "headgate.js"),
      HEADGATE_KAFKA_BROKERS: kafka.brokers.join(","),
      HEADGATE_REDIS_URL: redis.url,
    };
    // Some guards are against a race, which one run may happen not to lose.
    const failure = (await failureOf(each, folder, env)) ?? (await failureOf(each, folder, env));
    shown += Number(failure !== null);
    console.log(`Promise ${each.promise}, without the guard "${each.guard}":`);
    console.log(failure ? `  caught: ${failure.slice(0, 140)}` : `  NOT CAUGHT by "${each.test}"`);
  }
}
try {
  await Promise.all(["first", "second"].map((lane) => tryInTurn(join(OUT, lane))));
} finally {
  await Promise.all([kafka.stop(), redis.stop()]);
  for (const folder of [options.dataDir, OUT]) rmSync(folder, { recursive: true, force: true });
}
console.log(`${shown} of ${picked.length} missing guards were caught`);
process.exitCode = shown === picked.length ? 0 : 1;
