import { topics } from "@headgate/schemas";
import { expect, test } from "vitest";
import { readConfig } from "../config/config.ts";
import { resetCommandFor } from "./topic-fixes.ts";

const decisions = { name: "decisions", spec: topics.decisions, partitions: [{ replicas: [1, 2, 3] }] };
const login = { HEADGATE_KAFKA_SASL_MECHANISM: "plain", HEADGATE_KAFKA_USERNAME: "u", HEADGATE_KAFKA_PASSWORD: "p" };

test.each([
  ["an open broker", {}, ""],
  ["TLS", { HEADGATE_KAFKA_TLS: "on" }, " --command-config admin.properties"],
  ["a login", login, " --command-config admin.properties"],
])("the command that mends a setting suits %s", (_, variables, option) => {
  const reset = resetCommandFor(readConfig({ HEADGATE_KAFKA_BROKERS: "kafka-1:9093", ...variables }, "kafka", "0.1.0"));
  expect(reset([decisions], "min.insync.replicas")).toBe(
    `kafka-configs.sh --bootstrap-server kafka-1:9093${option} --alter --topic decisions --add-config min.insync.replicas=2`,
  );
});
