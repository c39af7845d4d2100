/** Chooses the transport for a sink's type. */

import type { SinkSettings } from "@headgate/audit";
import { openBulk } from "./bulk.ts";
import { openFile } from "./file.ts";
import { withRedactedErrors } from "./redaction.ts";
import { openSentinel } from "./sentinel.ts";
import { openSlack } from "./slack.ts";
import { openSplunk } from "./splunk.ts";
import { openSyslog } from "./syslog.ts";
import type { ServerInfo, Transport } from "./transport.ts";
import { openWebhook } from "./webhook.ts";

/** Opens a sink's transport. It connects to nothing until it is given events. */
export function openTransport(settings: SinkSettings, server: ServerInfo): Transport {
  return withRedactedErrors(openByType(settings, server), settings);
}

function openByType(settings: SinkSettings, server: ServerInfo): Transport {
  switch (settings.type) {
    case "sentinel":
      return openSentinel(settings, server);
    case "splunk":
      return openSplunk(settings, server);
    case "elasticsearch":
    case "opensearch":
      return openBulk(settings, server);
    case "syslog":
      return openSyslog(settings, server);
    case "webhook":
      return openWebhook(settings, server);
    case "slack":
      return openSlack(settings, server);
    case "file":
      return openFile(settings, server);
  }
}
