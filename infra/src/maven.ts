/** Downloads files with pinned checksums from Maven Central, or from the mirror in HEADGATE_MAVEN_URL. */

import { createHash } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Unavailable } from "./server.ts";

const MAVEN_CENTRAL = "https://repo.maven.apache.org/maven2";

/** One file in a Maven repository. */
export type Artifact = {
  readonly group: string;
  readonly name: string;
  readonly version: string;
  /** What follows the version in the file's name, where that is not `.jar`. */
  readonly suffix?: string;
  readonly sha256: string;
};

export function sha256Of(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

/**
 * Downloads an artifact into a folder, and gives its path. It throws, and saves nothing, if the checksum is not the
 * pinned one.
 */
export async function downloadArtifact(artifact: Artifact, folder: string, signal?: AbortSignal): Promise<string> {
  const { group, name, version, suffix = ".jar" } = artifact;
  const repository = (process.env.HEADGATE_MAVEN_URL || MAVEN_CENTRAL).replace(/\/$/, "");
  const file = `${name}-${version}${suffix}`;
  const url = [repository, ...group.split("."), name, version, file].join("/");

  const content = await download(url, signal);
  const sha256 = sha256Of(content);
  if (sha256 !== artifact.sha256) {
    throw new Error(`${url} has SHA-256 ${sha256}, not the pinned ${artifact.sha256}, so it was discarded`);
  }
  const path = join(folder, file);
  await writeFile(path, content, { flush: true });
  return path;
}

async function download(url: string, signal?: AbortSignal): Promise<Uint8Array> {
  try {
    const response = await fetch(url, { signal });
    const content = new Uint8Array(await response.arrayBuffer());
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return content;
  } catch (cause) {
    signal?.throwIfAborted();
    const advice = "check the network, or set HEADGATE_MAVEN_URL to a mirror of Maven Central";
    throw new Unavailable(`Could not download ${url} (${rootMessage(cause)}): ${advice}.`, { cause });
  }
}

function rootMessage(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return (error.cause !== undefined && rootMessage(error.cause)) || error.message;
}
