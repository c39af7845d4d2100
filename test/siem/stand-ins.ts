/** Receivers on 127.0.0.1. Each gives the `settings` of a sink that reaches it, and what it has `received`. */
export { startReceiver } from "../../services/sinks/src/delivery/transports/testing/receiver.ts";
export { startSentinel } from "../../services/sinks/src/delivery/transports/testing/sentinel.ts";
export { startSlack } from "../../services/sinks/src/delivery/transports/testing/slack.ts";
export { startSplunk } from "../../services/sinks/src/delivery/transports/testing/splunk.ts";
export { startWebhook } from "../../services/sinks/src/delivery/transports/testing/webhook.ts";
