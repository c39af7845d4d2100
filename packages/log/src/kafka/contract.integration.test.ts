import { describeWithServers } from "@headgate/infra/testing";
import { describeLog } from "../testing/contract.ts";
import { scratchKafka } from "../testing/kafka.ts";

describeWithServers("on a real broker", () => {
  describeLog("kafka", () => {
    const kafka = scratchKafka();
    return (logger) => kafka.open({ logger, partitions: 2 });
  });
});
