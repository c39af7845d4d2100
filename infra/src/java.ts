/** Finds a Java that can run Kafka. */

import { resolve } from "node:path";
import { run } from "./run.ts";
import { Unavailable } from "./server.ts";

const JAVA_VERSION_MIN = 17;

/** The environment to run Java in. Under the POSIX locale, Java cannot open a path that is not ASCII. */
export const JAVA_ENV = { LC_ALL: "C.UTF-8" };

/**
 * Gives the first Java that is new enough, trying JAVA_HOME and then PATH. It throws `Unavailable` if there is none.
 */
export async function findJava(neededBy: string, signal?: AbortSignal): Promise<string> {
  const home = process.env.JAVA_HOME;
  let found = "none was found";
  for (const java of home ? [resolve(home, "bin", "java"), "java"] : ["java"]) {
    const outcome = await run(java, ["-version"], { signal });
    const version = outcome.kind === "done" ? /version "([^"]+)"/.exec(outcome.output)?.[1] : undefined;
    if (version === undefined) continue;
    if (Number.parseInt(version, 10) >= JAVA_VERSION_MIN) return java;
    found = `found ${version}`;
  }
  throw new Unavailable(
    `${neededBy} needs Java ${JAVA_VERSION_MIN} or later (${found}): install a JRE, such as default-jre-headless or Temurin, and put it on PATH or in JAVA_HOME.`,
  );
}
