import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type KafkaCluster, startKafkaCluster } from "@headgate/infra";

/** Three brokers for as long as `use` takes. */
export async function withBrokers<Value>(use: (kafka: KafkaCluster) => Promise<Value>): Promise<Value> {
  // A server in a container cannot be sent signals from here.
  process.env.HEADGATE_DOCKER = "off";
  const dataDir = mkdtempSync(join(tmpdir(), "headgate-brokers-"));
  try {
    const kafka = await startKafkaCluster({ dataDir, say: console.log });
    return await use(kafka).finally(() => kafka.stop());
  } finally {
    rmSync(dataDir, { recursive: true });
  }
}
