/**
 * Formats an event as a Slack message for an incoming webhook. Text that an agent or a user chose goes only in
 * `plain_text`, where Slack reads no markup.
 */

import { type AuditEvent, isAllowedAgainstPolicy } from "@headgate/audit";
import type { ServerInfo } from "../transports/transport.ts";
import { describeSource, operationOf, PRODUCT } from "./event-fields.ts";
import { escapeInvisible, truncate } from "./text.ts";

// Slack accepts 3,000 characters in a section and 2,000 in a field, and is known to refuse about 13,000 in all.
const MESSAGE_BYTES_MAX = 2000;
const FIELD_BYTES_MAX = 600;
const READ_BYTES_MAX = 500;

const TITLES = new Map([
  ["approval.requested", "A tool call needs approval"],
  ["approval.voted", "A tool call needs another approval"],
  ["approval.approved", "A tool call was approved"],
  ["approval.denied", "A tool call was denied"],
  ["approval.expired", "An approval request ran out"],
  ["approval.consumed", "An approved tool call went ahead"],
]);

export function slackOf(event: AuditEvent, { publicUrl }: ServerInfo): object {
  const operation = operationOf(event);
  const title = titleOf(event);
  const fields = fieldsOf(event);
  const reads = event.sources.map((source) => `• ${toSlackText(describeSource(source), READ_BYTES_MAX)}`);
  const footer = [
    publicUrl && `Server: ${publicUrl}`,
    `Tenant: ${event.tenant_id}`,
    event.kind !== "test" && `Decision ${event.sequence}: ${operation}`,
  ];
  return {
    // A notification shows this, and Slack reads markup in it.
    text: `${PRODUCT}: ${title ?? `${event.kind} event`}`,
    unfurl_links: false,
    unfurl_media: false,
    blocks: [
      title && { type: "header", text: plain(title) },
      event.message && { type: "section", text: plain(toSlackText(event.message, MESSAGE_BYTES_MAX)) },
      fields.length > 0 && { type: "section", fields },
      reads.length > 0 && { type: "section", text: plain(["Reads behind it:", ...reads].join("\n")) },
      howToVote(event, publicUrl),
      {
        type: "context",
        elements: footer.flatMap((line) => (line ? [plain(toSlackText(line, FIELD_BYTES_MAX))] : [])),
      },
    ].filter(Boolean),
  };
}

function titleOf(event: AuditEvent): string | undefined {
  if (isAllowedAgainstPolicy(event)) return "A tool call went ahead against the policy";
  return event.kind === "test" ? "This sink works" : TITLES.get(operationOf(event));
}

function fieldsOf(event: AuditEvent): object[] {
  const apps = event.apps.join(", ");
  const values = {
    Agent: event.agent,
    Tool: event.tool,
    [event.rules.length > 1 ? `Rules (${event.rules.length})` : "Rule"]: event.rules.join(", "),
    Destination: event.exposure && apps ? `${event.exposure}: ${apps}` : (event.exposure ?? apps),
    User: event.user,
    Session: event.session_id,
    Request: event.request_id,
    By: event.actor,
    Concerns: event.target,
  };
  return Object.entries(values).flatMap(([label, value]) =>
    value ? [plain(`${label}\n${toSlackText(value, FIELD_BYTES_MAX)}`)] : [],
  );
}

function howToVote(
  { kind, action, request_id, tenant_id }: AuditEvent,
  publicUrl: string | undefined,
): object | undefined {
  if (kind !== "approval" || (action !== "requested" && action !== "voted")) return undefined;
  // A person pastes the id into a shell, so it must be a plain word.
  const id = request_id !== null && /^\w{1,64}$/.test(request_id) ? request_id : "ID";
  const commands = ["show", "approve", "deny"].map((verb) => `headgate approvals ${verb} ${id}`).join("\n");
  const link = publicUrl && requestLink(publicUrl, tenant_id, id);
  const text =
    link && link.length <= FIELD_BYTES_MAX
      ? `<${link}|Review it in the console>`
      : `Read the arguments, then vote:\n\`\`\`${commands}\`\`\``;
  return { type: "section", text: { type: "mrkdwn", text, verbatim: true } };
}

function requestLink(publicUrl: string, tenant: string, id: string): string {
  const { origin, pathname } = new URL(publicUrl);
  const root = origin + pathname.replace(/\/?$/, "/").replace(/[|&]/g, encodeURIComponent);
  return `${root}#/approvals/${id}?${new URLSearchParams({ tenant })}`;
}

function plain(text: string): object {
  return { type: "plain_text", text, emoji: false };
}

function toSlackText(text: string, bytesMax: number): string {
  return truncate(text, bytesMax, (part) =>
    escapeInvisible(part).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"),
  );
}
