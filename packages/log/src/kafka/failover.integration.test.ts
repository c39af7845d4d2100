import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startKafkaCluster } from "@headgate/infra";
import { describeWithServers } from "@headgate/infra/testing";
import { ConfigResourceTypes, Kafka, logLevel } from "kafkajs";
import { expect, onTestFinished, test, vi } from "vitest";
import { inspectKafkaLog, openKafkaLog } from "../index.ts";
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

  test("topics are described and created while another topic has no leader (fault 16)", async () => {
    const dataDir = mkdtempSync(join(tmpdir(), "headgate-failover-"));
    onTestFinished(() => rmSync(dataDir, { recursive: true }));
    const { nodes, stop } = await startKafkaCluster({ dataDir, say() {} });
    onTestFinished(stop);
    const controllerId = await nodes[0].controllerId();
    const [lost, witness] = [nodes.find(({ id }) => id !== controllerId), nodes.find(({ id }) => id === controllerId)];
    const brokers = [witness.address];
    const admin = new Kafka({
      brokers,
      logLevel: logLevel.NOTHING,
      connectionTimeout: 10_000,
      retry: { retries: 0 },
    }).admin();
    await admin.connect();
    onTestFinished(() => admin.disconnect());
    const replicaAssignment = [{ partition: 0, replicas: [lost.id] }];
    const createOther = () =>
      admin.createTopics({ topics: [{ topic: "other", replicaAssignment }], waitForLeaders: false });
    await vi.waitFor(createOther, { timeout: 60_000 });
    await vi.waitFor(() => admin.fetchTopicMetadata({ topics: ["other"] }), { timeout: 60_000 });
    await lost.stop();
    const noLeader = /no leader for this topic-partition/;
    await vi.waitFor(() => expect(admin.listTopics()).rejects.toThrow(noLeader), { timeout: 60_000 });

    const options = { brokers, clientId: "test", topicPrefix: "", partitions: 1, replicationFactor: 1, logger: silent };
    await (await openKafkaLog(options)).close();
    const inspection = await inspectKafkaLog(options);
    inspection.close();
    expect(inspection.missing).toStrictEqual([]);

    const resources = [{ type: ConfigResourceTypes.TOPIC, name: "decisions" }];
    await expect(admin.describeConfigs({ resources })).rejects.toThrow(noLeader);
    await expect(admin.createTopics({ topics: [{ topic: "new" }] })).rejects.toThrow(noLeader);
  }, 240_000);
});
