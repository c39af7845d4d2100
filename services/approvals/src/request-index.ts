/** The index from which queries about approval requests are answered. */

import { parseEntityKey, statusAt } from "@headgate/engine/state";
import type { Entity, Request, RequestFilter } from "@headgate/schemas";
import { CLOCK_SKEW_MS_MAX } from "@headgate/schemas";
import Database from "better-sqlite3";

export type Page = { readonly requests: readonly Request[]; readonly total: number };
export type Overdue = { readonly tenant: string; readonly id: string };

const IS_OPEN = "status IN ('pending', 'approved')";
const IS_FROM_FUTURE = `created_at_ms > @atMs + ${CLOCK_SKEW_MS_MAX}`;
const HAS_LAPSED = `(expires_at_ms <= @atMs OR ${IS_FROM_FUTURE})`;

const TABLES = `
  CREATE TABLE requests (
    tenant TEXT, sequence INTEGER, id TEXT, version INTEGER, status TEXT, agent TEXT, session TEXT, tool TEXT,
    rules TEXT, created_at_ms INTEGER, expires_at_ms INTEGER, kept_until_ms INTEGER, json TEXT,
    UNIQUE (tenant, sequence)
  );
  CREATE INDEX by_id ON requests (tenant, id);
  CREATE INDEX by_status ON requests (tenant, status, sequence);
  CREATE INDEX by_session ON requests (tenant, session, sequence);
  CREATE INDEX by_expiry ON requests (expires_at_ms) WHERE ${IS_OPEN};
  CREATE INDEX by_creation ON requests (created_at_ms) WHERE ${IS_OPEN};
  CREATE INDEX by_age ON requests (kept_until_ms);`;

const UPSERT = `
  INSERT INTO requests VALUES (
    @tenant, @sequence, @id, @version, @status, @agent, @session, @tool, @rules, @createdAtMs, @expiresAtMs,
    @keptUntilMs, @json
  ) ON CONFLICT DO UPDATE SET version = @version, status = @status, json = @json WHERE version < @version`;

/** A request may have expired before the log says so, which is why these conditions also check the time. */
const STATUS_CONDITIONS = {
  pending: `status = 'pending' AND NOT ${HAS_LAPSED}`,
  approved: `status = 'approved' AND NOT ${HAS_LAPSED}`,
  expired: `(status = 'expired' OR (${IS_OPEN} AND ${HAS_LAPSED}))`,
  denied: "status = 'denied'",
  consumed: "status = 'consumed'",
};

/** One partition's approval requests. It is a temporary SQLite file, filled from the log at each start. */
export class RequestIndex {
  readonly #database = new Database("");
  readonly #upsert: Database.Statement;

  constructor() {
    this.#database.pragma("journal_mode = OFF");
    this.#database.exec(TABLES);
    this.#upsert = this.#database.prepare(UPSERT);
  }

  set(key: string, { version, expiresAtMs: keptUntilMs, state }: Entity): void {
    if (state.kind !== "Request") return;
    const { sequence, id, status, createdAtMs, expiresAtMs, use, violations } = state;
    const { agent, session, tool } = use;
    const [rules, json] = [JSON.stringify(violations.map(({ ruleId }) => ruleId)), JSON.stringify(state)];
    const { tenant } = parseEntityKey(key);
    this.#upsert.run({
      tenant,
      sequence,
      id,
      version,
      status,
      agent,
      session,
      tool,
      rules,
      createdAtMs,
      expiresAtMs,
      keptUntilMs,
      json,
    });
  }

  get(tenant: string, id: string, atMs: number): Request | undefined {
    const sql = "SELECT json FROM requests WHERE tenant = ? AND id = ?";
    const json = this.#database.prepare<[string, string], string>(sql).pluck().get(tenant, id);
    return json === undefined ? undefined : requestAt(json, atMs);
  }

  /** A page of matching requests, newest first, each with the status that it has at `atMs`. */
  find(tenant: string, filter: RequestFilter, before: number | null, limit: number, atMs: number): Page {
    const conditions = [
      "tenant = @tenant",
      ...(["agent", "session", "tool"] as const).map((name) => filter[name] !== null && `${name} = @${name}`),
      filter.rule !== null && "@rule IN (SELECT value FROM json_each(rules))",
      filter.status !== null && STATUS_CONDITIONS[filter.status],
    ];
    const matching = `FROM requests WHERE ${conditions.filter(Boolean).join(" AND ")}`;
    const values = { ...filter, tenant, before: before ?? Number.MAX_SAFE_INTEGER, limit, atMs };
    const page = `SELECT json ${matching} AND sequence < @before ORDER BY sequence DESC LIMIT @limit`;
    const rows = this.#database.prepare<object, string>(page).pluck().all(values);
    return {
      requests: rows.map((json) => requestAt(json, atMs)),
      total: this.#database.prepare<object, number>(`SELECT count(*) ${matching}`).pluck().get(values) ?? 0,
    };
  }

  countPending(atMs: number): number {
    // The first condition lets SQLite use the index of open requests.
    const sql = `SELECT count(*) FROM requests WHERE ${IS_OPEN} AND ${STATUS_CONDITIONS.pending}`;
    return this.#database.prepare<object, number>(sql).pluck().get({ atMs }) ?? 0;
  }

  /** The requests that have expired, but are still open in the log. */
  overdue(atMs: number, limit: number): Overdue[] {
    const sql = `SELECT tenant, id FROM requests WHERE ${IS_OPEN} AND expires_at_ms <= ? ORDER BY expires_at_ms LIMIT ?`;
    return this.#database.prepare<[number, number], Overdue>(sql).all(atMs, limit);
  }

  /** The open requests that were dated by a clock that was ahead. */
  fromFuture(atMs: number, limit: number): Overdue[] {
    const sql = `SELECT tenant, id FROM requests WHERE ${IS_OPEN} AND ${IS_FROM_FUTURE} LIMIT @limit`;
    return this.#database.prepare<object, Overdue>(sql).all({ atMs, limit });
  }

  forgetBefore(atMs: number): void {
    this.#database.prepare("DELETE FROM requests WHERE kept_until_ms <= ?").run(atMs);
  }

  close(): void {
    this.#database.close();
  }
}

function requestAt(json: string, atMs: number): Request {
  const request: Request = JSON.parse(json);
  return { ...request, status: statusAt(request, atMs) };
}
