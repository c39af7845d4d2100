import type { Posting } from "@headgate/history";
import type { Appender } from "@headgate/log";
import { type Topic, tenantKey } from "@headgate/schemas";
import Database from "better-sqlite3";

type Row = { id: number; topic: Topic; partition: number; key: string; value: Buffer | null };

/** Keeps on disk what must reach the log, until the log has it. What a crash leaves there is sent at the next start. */
export class Spool {
  readonly #database: Database.Database;
  readonly #appender: Appender;
  readonly #bytesMax: number;
  readonly #insert: (postings: readonly Posting[]) => Row[];
  readonly #delete: (ids: readonly number[]) => void;
  readonly #delivered: number[] = [];
  readonly #eventsByKey = new Map<string, number>();
  #bytes = 0;

  constructor(file: string, bytesMax: number, appender: Appender) {
    const database = new Database(file);
    database.pragma("journal_mode = WAL");
    database.pragma("synchronous = FULL");
    // AUTOINCREMENT, because fronts that share a data folder must never take another's row for one that they sent.
    database.exec(`CREATE TABLE IF NOT EXISTS postings (
      id INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT NOT NULL, partition INTEGER NOT NULL, key TEXT NOT NULL, value BLOB
    )`);
    const insert = database.prepare("INSERT INTO postings (topic, partition, key, value) VALUES (?, ?, ?, ?)");
    const remove = database.prepare("DELETE FROM postings WHERE id = ?");
    this.#insert = database.transaction((postings: readonly Posting[]) =>
      postings.map(({ to, record: { key, value } }) => {
        const id = Number(insert.run(to.topic, to.partition, key, value).lastInsertRowid);
        return { id, ...to, key, value };
      }),
    );
    this.#delete = database.transaction((ids: readonly number[]) => {
      for (const id of ids) remove.run(id);
    });
    this.#database = database;
    this.#appender = appender;
    this.#bytesMax = bytesMax;
    for (const row of database.prepare<[], Row>("SELECT * FROM postings ORDER BY id").all()) this.#send(row);
  }

  get bytes(): number {
    return this.#bytes;
  }

  /** Each stands for one degraded answer. */
  eventsOf(tenant: string): number {
    return this.#eventsByKey.get(tenantKey(tenant)) ?? 0;
  }

  /** True once all of them are on disk, and false if they do not fit. They queue ahead of every later event. */
  keep(postings: readonly Posting[]): boolean {
    const bytes = postings.reduce((sum, { record }) => sum + (record.value?.length ?? 0), 0);
    if (this.#bytes + bytes > this.#bytesMax) return false;
    for (const row of this.#insert(postings)) this.#send(row);
    return true;
  }

  close(): void {
    this.#forgetDelivered();
    this.#database.close();
  }

  #send({ id, topic, partition, key, value }: Row): void {
    const count = (step: 1 | -1): void => {
      this.#bytes += step * (value?.length ?? 0);
      if (topic === "tool-events") this.#eventsByKey.set(key, (this.#eventsByKey.get(key) ?? 0) + step);
    };
    count(1);
    this.#appender.append({ topic, partition }, { key, value }).then(
      () => {
        count(-1);
        if (this.#delivered.push(id) === 1) setImmediate(() => this.#forgetDelivered());
      },
      // The appender gives up only when it closes, and the row is then left for the next start.
      () => {},
    );
  }

  #forgetDelivered(): void {
    if (this.#database.open) this.#delete(this.#delivered.splice(0));
  }
}
