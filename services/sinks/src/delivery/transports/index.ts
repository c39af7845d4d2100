import type { SinkSettings } from "@headgate/audit";
import { openBulk } from "./bulk.ts";
import { discreet } from "./discretion.ts";
import { openFile } from "./file.ts";
import type { Surroundings, Transport } from "./port.ts";
import { openSentinel } from "./sentinel.ts";
import { openSlack } from "./slack.ts";
import { openSplunk } from "./splunk.ts";
import { openSyslog } from "./syslog.ts";
import { openWebhook } from "./webhook.ts";

/** Connects to nothing until it is given events. */
export function openTransport(settings: SinkSettings, surroundings: Surroundings): Transport {
  return discreet(openByType(settings, surroundings), settings);
}

function openByType(settings: SinkSettings, surroundings: Surroundings): Transport {
  switch (settings.type) {
    case "sentinel":
      return openSentinel(settings, surroundings);
    case "splunk":
      return openSplunk(settings, surroundings);
    case "elasticsearch":
    case "opensearch":
      return openBulk(settings, surroundings);
    case "syslog":
      return openSyslog(settings, surroundings);
    case "webhook":
      return openWebhook(settings, surroundings);
    case "slack":
      return openSlack(settings, surroundings);
    case "file":
      return openFile(settings, surroundings);
  }
}
