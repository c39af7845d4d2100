/** Consumer groups for the SQLite log. */

import type { Topic } from "@headgate/schemas";
import type { Database, Statement } from "better-sqlite3";
import type { Logger } from "pino";
import { Claims, COMMIT_INTERVAL_MS, type OffsetStore, type Work } from "../claims.ts";
import type { Membership } from "../port.ts";

type Member = Membership & { readonly group: string; readonly topic: Topic; readonly claims: Claims };

/** The groups within one process. Each topic has one partition, and the member that joined first owns it. */
export class Groups {
  readonly #members = new Set<Member>();
  readonly #load: Statement<[group: string, topic: Topic], { offset: number }>;
  readonly #save: Statement<[group: string, topic: Topic, offset: number]>;
  readonly #logger: Logger;

  constructor(database: Database, logger: Logger) {
    this.#load = database.prepare("SELECT next_offset AS offset FROM group_offsets WHERE group_name = ? AND topic = ?");
    this.#save = database.prepare("INSERT OR REPLACE INTO group_offsets VALUES (?, ?, ?)");
    this.#logger = logger;
  }

  join(group: string, topic: Topic, work: Work): Membership {
    const claims = new Claims(work, this.#store(group, topic), this.#logger.child({ group, topic }));
    const timer = setInterval(() => claims.saveProgress(), COMMIT_INTERVAL_MS);
    const leave = async (): Promise<void> => {
      await claims.end();
      clearInterval(timer);
      await claims.saveProgress();
      this.#members.delete(member);
      this.#assign(group, topic);
    };
    const member: Member = { group, topic, claims, leave };
    this.#members.add(member);
    this.#assign(group, topic);
    return { leave };
  }

  async leaveAll(): Promise<void> {
    await Promise.all([...this.#members].map((member) => member.leave()));
  }

  #assign(group: string, topic: Topic): void {
    [...this.#members].find((member) => member.group === group && member.topic === topic)?.claims.assign([0]);
  }

  #store(group: string, topic: Topic): OffsetStore {
    return {
      load: async () => this.#load.get(group, topic)?.offset ?? null,
      save: async (progress) => {
        for (const { offset } of progress) this.#save.run(group, topic, offset);
      },
    };
  }
}
