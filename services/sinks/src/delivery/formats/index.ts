/** The formats in which sinks send audit events. */

export { type AsimRecord, asimOf } from "./asim.ts";
export { documentsOf } from "./documents.ts";
export { type OcsfRecord, ocsfOf } from "./ocsf.ts";
export { slackOf } from "./slack.ts";
export { syslogOf } from "./syslog.ts";
