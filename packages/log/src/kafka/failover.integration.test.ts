import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startKafkaCluster } from "@headgate/infra";
import { describeWithServers } from "@headgate/infra/testing";
import { Kafka, logLevel } from "kafkajs";
import { expect, onTestFinished, test, vi } from "vitest";
import { openKafkaLog } from "../index.ts";
import { range, record, silent } from "../testing/records.ts";
import { REQUEST_TIMEOUT_MS } from "./connection.ts";

const PARTITIONS = 3;

describeWithServers("on three brokers", () => {
  test("a broker that hangs costs one timeout, and not one for each connection to it", async () => {
    const dataDir = mkdtempSync(join(tmpdir(), "headgate-failover-"));
    onTestFinished(() => rmSync(dataDir, { recursive: true }));
    const { brokers, nodes, stop } = await startKafkaCluster({ dataDir, say() {} });
    onTestFinished(stop);
    const log = await openKafkaLog({
      brokers,
      clientId: "test",
      topicPrefix: "",
      partitions: PARTITIONS,
      logger: silent,
    });
    onTestFinished(() => log.close());
    // Each broker leads one partition, so two of these six connections go to the one that will hang.
    const uses = range(PARTITIONS).flatMap((partition) => [
      () => log.append({ topic: "decisions", partition }, [record("a")]),
      () => log.bounds({ topic: "decisions", partition }),
    ]);
    for (const use of uses) await use();
    const controllerId = await nodes[0].controllerId();
    const [hung, witness] = [nodes.find(({ id }) => id !== controllerId), nodes.find(({ id }) => id === controllerId)];
    const admin = new Kafka({ brokers: [witness.address], logLevel: logLevel.NOTHING }).admin();
    await admin.connect();
    onTestFinished(() => admin.disconnect());

    await hung.signal("SIGSTOP");
    await vi.waitUntil(async () => (await admin.describeCluster()).brokers.length === 2, { timeout: 60_000 });

    const timeouts = [];
    for (const use of uses)
      await use().catch(
        ({ message }) => message.includes(`no answer in ${REQUEST_TIMEOUT_MS}`) && timeouts.push(message),
      );
    expect(timeouts.length).toBeLessThanOrEqual(1);
  }, 240_000);
});
