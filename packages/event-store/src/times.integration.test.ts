import { setTimeout as sleep } from "node:timers/promises";
import { describeWithServers } from "@headgate/infra/testing";
import { scratchKafka } from "@headgate/log/testing";
import { expect, test } from "vitest";
import { offsetAt } from "./times.ts";

const at = { topic: "decisions", partition: 0 };
const { signal } = new AbortController();

describeWithServers("on a real broker", () => {
  test("a time is found as the first record appended at or after it, among those that are kept", async () => {
    const kafka = scratchKafka();
    const log = await kafka.open();
    expect(await offsetAt(log, at, 0, signal)).toStrictEqual({ offset: 0, atMs: null, isOldest: true });
    for (let batch = 0; batch < 4; batch++) {
      await log.append(at, Array(3).fill({ key: "k", value: Buffer.from("v") }));
      await sleep(5);
    }
    const times = [];
    for await (const { records } of log.read(at, { from: 0, until: 12, signal })) {
      times.push(...records.map(({ appendedAtMs }) => appendedAtMs));
    }

    expect(await offsetAt(log, at, times[4], signal)).toStrictEqual({ offset: 3, atMs: times[3], isOldest: false });
    expect((await offsetAt(log, at, times[4] + 1, signal)).offset).toBe(6);
    expect(await offsetAt(log, at, times[11] + 1, signal)).toStrictEqual({ offset: 12, atMs: null, isOldest: false });

    const [admin, topic] = [await kafka.admin(), `${kafka.topicPrefix}decisions`];
    await admin.fetchTopicOffsets(topic);
    await admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: "7" }] });
    expect(await offsetAt(log, at, times[0], signal)).toStrictEqual({ offset: 7, atMs: times[7], isOldest: true });
  });
});
