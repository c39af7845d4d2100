/** The index from which queries about mandates, runs and receipts are answered. */

import { parseEntityKey } from "@headgate/engine/state";
import type { Entity, EntityState, Mandate, QueryOf, Receipt, ReplyBody, ReplyOf, Run, Usage } from "@headgate/schemas";
import Database from "better-sqlite3";

/** A page ends early once it holds this much, so that its reply fits in one append. */
const PAGE_BYTES = 4 * 1024 * 1024;

const RUN_ID = "json ->> '$.runId'";
const IS_DENIED = "json ->> '$.code' IS NOT NULL";

const TABLES = `
  CREATE TABLE entities (
    tenant TEXT, kind TEXT, id TEXT, owner TEXT, sequence INTEGER, version INTEGER, kept_until_ms INTEGER, json TEXT,
    UNIQUE (tenant, kind, id)
  );
  CREATE INDEX by_owner ON entities (tenant, kind, owner, sequence);
  CREATE INDEX by_sequence ON entities (tenant, sequence) WHERE kind = 'Mandate';
  CREATE INDEX by_run ON entities (tenant, kind, owner, ${RUN_ID}, sequence) WHERE kind = 'Receipt';
  CREATE INDEX denials ON entities (tenant, kind, owner, sequence) WHERE kind = 'Receipt' AND ${IS_DENIED};
  CREATE INDEX denials_by_run ON entities (tenant, kind, owner, ${RUN_ID}, sequence) WHERE kind = 'Receipt' AND ${IS_DENIED};
  CREATE INDEX by_age ON entities (kept_until_ms);`;

const UPSERT = `
  INSERT INTO entities VALUES (@tenant, @kind, @id, @owner, @sequence, @version, @keptUntilMs, @json)
  ON CONFLICT DO UPDATE SET version = @version, json = @json WHERE version < @version`;

const UPSTREAM_CALLS = `
  SELECT json ->> '$.tool' AS tool, sum(json ->> '$.calls') AS calls
  FROM entities WHERE tenant = ? AND kind = 'Counter' AND owner = ? GROUP BY tool ORDER BY tool`;

type Row = { readonly sequence: number; readonly json: string };
type Page<Item> = { readonly items: Item[]; readonly next: number | null };

/**
 * The columns by which an entity is looked up. A mandate's owner is its agent, and everything else is owned by its
 * mandate.
 */
function lookupColumnsOf(state: EntityState): { id: string; owner: string; sequence: number } | null {
  if (state.kind === "Mandate") return { id: state.terms.id, owner: state.terms.agent, sequence: state.sequence };
  if (state.kind === "Usage") return { id: state.mandateId, owner: state.mandateId, sequence: 0 };
  return state.kind === "Run" || state.kind === "Receipt"
    ? { id: state.id, owner: state.mandateId, sequence: state.sequence }
    : null;
}

/** One partition's mandates, runs and receipts. It is a temporary SQLite file, filled from the log at each start. */
export class MandateIndex {
  readonly #database = new Database("");
  readonly #upsert: Database.Statement;

  constructor() {
    this.#database.pragma("journal_mode = OFF");
    this.#database.exec(TABLES);
    this.#upsert = this.#database.prepare(UPSERT);
  }

  set(key: string, { version, expiresAtMs: keptUntilMs, state }: Entity): void {
    const columns = lookupColumnsOf(state);
    if (!columns) return;
    const json = JSON.stringify(state.kind === "Mandate" ? { ...state, openRuns: [] } : state);
    const row = { ...parseEntityKey(key), ...columns, version, keptUntilMs, json };
    this.#upsert.run(row);
    if (state.kind !== "Receipt" || state.counterAfter === state.counterBefore) return;
    // The highest count of each tool on each route is kept apart, so that a page of evidence need not read every receipt.
    const { mandateId, call, counterAfter: calls } = state;
    const id = JSON.stringify([mandateId, call.route, call.tool]);
    this.#upsert.run({ ...row, kind: "Counter", id, version: calls, json: JSON.stringify({ tool: call.tool, calls }) });
  }

  mandates(tenant: string, { id, agent, before, limit }: QueryOf<"ListMandates">): ReplyBody {
    const where = `kind = 'Mandate' ${id === null ? "" : "AND id = @id"} ${agent === null ? "" : "AND owner = @agent"}`;
    const { items, next } = this.#newest<Mandate>(where, { tenant, id, agent }, before, limit);
    const mandates = items.map((mandate) => ({ mandate, usage: this.#get<Usage>(tenant, "Usage", mandate.terms.id) }));
    return { kind: "MandatesFound", mandates, next };
  }

  runs(tenant: string, { mandateId, before, limit }: QueryOf<"ListRuns">): ReplyBody {
    if (!this.#get(tenant, "Mandate", mandateId)) return { kind: "NothingFound" };
    const { items, next } = this.#newest<Run>(
      "kind = 'Run' AND owner = @mandateId",
      { tenant, mandateId },
      before,
      limit,
    );
    return { kind: "RunsFound", runs: items, next };
  }

  evidence(tenant: string, { runId, after, limit }: QueryOf<"ShowEvidence">): ReplyBody {
    const run = this.#get<Run>(tenant, "Run", runId);
    const mandate = run && this.#get<Mandate>(tenant, "Mandate", run.mandateId);
    if (!run || !mandate) return { kind: "NothingFound" };
    const { mandateId } = run;
    const where = "kind = 'Receipt' AND owner = @mandateId AND sequence > @after ORDER BY sequence";
    const { items, next } = this.#page<Receipt>(where, { tenant, mandateId, after }, limit);
    const counting = this.#database.prepare<[string, string], ReplyOf<"EvidenceFound">["upstreamCalls"][number]>(
      UPSTREAM_CALLS,
    );
    return {
      kind: "EvidenceFound",
      run,
      mandate,
      receipts: items,
      upstreamCalls: counting.all(tenant, mandateId),
      next,
    };
  }

  receipts(tenant: string, { mandateId, runId, isDeniedOnly, before, limit }: QueryOf<"ListReceipts">): ReplyBody {
    if (!this.#get(tenant, "Mandate", mandateId)) return { kind: "NothingFound" };
    const filters = [runId !== null && `${RUN_ID} = @runId`, isDeniedOnly && IS_DENIED].filter(Boolean);
    const where = ["kind = 'Receipt' AND owner = @mandateId", ...filters].join(" AND ");
    const { items, next } = this.#newest<Receipt>(where, { tenant, mandateId, runId }, before, limit);
    return { kind: "ReceiptsFound", receipts: items, next };
  }

  receipt(tenant: string, { mandateId, id }: QueryOf<"ShowReceipt">): ReplyBody {
    const receipt = this.#get<Receipt>(tenant, "Receipt", id);
    if (receipt?.mandateId !== mandateId) return { kind: "NothingFound" };
    const causes = receipt.causedBy.flatMap((cause) => this.#get<Receipt>(tenant, "Receipt", cause) ?? []);
    return { kind: "ReceiptFound", receipt, ancestry: causes.sort((a, b) => a.sequence - b.sequence) };
  }

  forgetBefore(atMs: number): void {
    this.#database.prepare("DELETE FROM entities WHERE kept_until_ms <= ?").run(atMs);
  }

  close(): void {
    this.#database.close();
  }

  #get<Item>(tenant: string, kind: string, id: string): Item | null {
    return this.#page<Item>("kind = @kind AND id = @id", { tenant, kind, id }, 1).items[0] ?? null;
  }

  #newest<Item>(where: string, values: object, before: number | null, limit: number): Page<Item> {
    const older = `${where} AND sequence < @before ORDER BY sequence DESC`;
    return this.#page(older, { ...values, before: before ?? Number.MAX_SAFE_INTEGER }, limit);
  }

  #page<Item>(where: string, values: object, limit: number): Page<Item> {
    const rows = this.#database.prepare<object, Row>(
      `SELECT sequence, json FROM entities WHERE tenant = @tenant AND ${where}`,
    );
    const items: Item[] = [];
    let [bytes, last] = [0, 0];
    for (const { sequence, json } of rows.iterate(values)) {
      if (items.length === limit || bytes >= PAGE_BYTES) return { items, next: last };
      items.push(JSON.parse(json));
      [bytes, last] = [bytes + json.length, sequence];
    }
    return { items, next: null };
  }
}
