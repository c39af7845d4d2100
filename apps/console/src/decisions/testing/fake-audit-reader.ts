/** An in-memory audit for unit tests. */

import type { AuditEvent, AuditReader } from "../audit-reader.ts";

/** A reader whose cursors are array indexes. If `failure` is set, the next `follow` throws it. */
export class FakeAuditReader implements AuditReader {
  readonly events: AuditEvent[] = [];
  failure: Error | null = null;

  add(count: number, fields: Partial<AuditEvent> = {}): void {
    for (let added = 0; added < count; added++) this.events.push(eventOf(this.events.length + 1, fields));
  }

  async search({ limit, before }: Parameters<AuditReader["search"]>[0]) {
    const end = Number(before ?? this.events.length);
    const start = Math.max(0, end - limit);
    const events = this.events.slice(start, end).reverse();
    return { events, next: start > 0 ? String(start) : null, latest: String(this.events.length) };
  }

  async follow({ limit, after }: Parameters<AuditReader["follow"]>[0]) {
    const { failure } = this;
    this.failure = null;
    if (failure) throw failure;
    const events = this.events.slice(Number(after), Number(after) + limit);
    return { events, next: String(Number(after) + events.length) };
  }
}

export function eventOf(sequence: number, fields: Partial<AuditEvent>): AuditEvent {
  return {
    id: `event-${sequence}`,
    tenant_id: "acme",
    sequence,
    at: sequence,
    kind: "call",
    action: "allow",
    severity: "informational",
    refused: false,
    degraded: false,
    message: "",
    agent: "bot",
    session_id: "task",
    user: null,
    tool: "notes_read",
    route: null,
    tool_call_id: null,
    path: null,
    guardrail: null,
    rules: [],
    apps: [],
    exposure: null,
    sources: [],
    tags: [],
    request_id: null,
    actor: null,
    target: null,
    key_id: null,
    policy_version: 1,
    traceparent: null,
    decision_hash: "",
    supersedes: null,
    ...fields,
  };
}
