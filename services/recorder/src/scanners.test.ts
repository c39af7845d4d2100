import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { startScanners } from "./scanners.ts";

/** It fails at a word from the test, and so when it has no task. */
const WORKER = `
  new BroadcastChannel("scanners").onmessage = ({ data }) => { if (data === bytes) throw new Error("between scans"); };
  let bytes;
  export default ({ json }) => ((bytes = json.length), ["PII"]);`;

test.each([1, 1024 * 1024])("a thread that fails after a scan of %i bytes is logged and replaced", async (bytes) => {
  vi.stubEnv("PISCINA_DISABLE_ATOMICS", "1");
  const folder = mkdtempSync(join(tmpdir(), "headgate-test-"));
  writeFileSync(join(folder, "worker.mjs"), WORKER);
  const [logger, channel] = [{ error: vi.fn() }, new BroadcastChannel("scanners")];
  const scanners = startScanners(join(folder, "worker.mjs"), logger);
  onTestFinished(async () => {
    channel.close();
    await scanners.close();
    rmSync(folder, { recursive: true });
  });
  const task = { json: new Uint8Array(bytes), patterns: [] };
  await scanners.scan(task);
  channel.postMessage(bytes);
  await expect.poll(() => logger.error.mock.calls[0]?.[0].err.message, { timeout: 10_000 }).toBe("between scans");
  expect(await scanners.scan(task)).toStrictEqual(["PII"]);
});
