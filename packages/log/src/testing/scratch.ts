/** Temporary files for tests. */

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** A path for a log, in a folder that does not exist yet and lasts for one test. */
export function scratchFile() {
  const folder = mkdtempSync(join(tmpdir(), "headgate-log-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return join(folder, "data", "log.sqlite");
}
