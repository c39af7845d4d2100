/** A fixture for tests that need only the service's context. */

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Appender, openSqliteLog } from "@headgate/log";
import { silent } from "@headgate/log/testing";
import { openCodecs } from "@headgate/schemas";
import { onTestFinished } from "vitest";
import { createMetrics } from "../metrics.ts";

const codecs = await openCodecs();

/** The parts of the service on an embedded log of the test's own. */
export function scratchService() {
  const folder = mkdtempSync(join(tmpdir(), "headgate-sinks-"));
  const log = openSqliteLog({ file: join(folder, "log.sqlite"), logger: silent });
  const ending = new AbortController();
  onTestFinished(async () => {
    ending.abort();
    await log.close();
    rmSync(folder, { recursive: true });
  });
  const appender = new Appender(log);
  return { log, codecs, appender, logger: silent, metrics: createMetrics(), signal: ending.signal, ending };
}
