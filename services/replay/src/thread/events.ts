import type { Caused } from "@headgate/analysis";
import type { Undecodable } from "@headgate/schemas";
import { type PageRecord, unpack } from "../pages.ts";
import { decoded, type Source } from "./source.ts";

/** Finds the events that decisions name. Their offsets only rise, so one page at a time is enough. */
export class Events {
  readonly #source: Source;
  readonly #until: number;
  #page: [PageRecord, Caused | Undecodable][] = [];
  #index = 0;
  #nextOffset: number | null = null;

  /** No event that will be asked for lies at or past `until`. */
  constructor(source: Source, until: number) {
    this.#source = source;
    this.#until = until;
  }

  hasReached(offset: number): boolean {
    return this.#nextOffset !== null && offset < this.#nextOffset;
  }

  async reach(offset: number): Promise<void> {
    const { shelf, decoders } = this.#source;
    if (offset >= this.#until)
      throw new Error(`a decision names offset ${offset} of tool-events, which is past its end`);
    while (!this.hasReached(offset)) {
      const page = await shelf.read("tool-events", this.#nextOffset ?? offset, this.#until);
      this.#page = await decoders.events.decodeAll(unpack(page));
      this.#index = 0;
      this.#nextOffset = page.nextOffset;
    }
  }

  /** Null if the log no longer keeps it. */
  at(offset: number): Caused | null {
    while ((this.#page[this.#index]?.[0].offset ?? offset) < offset) this.#index += 1;
    const found = this.#page[this.#index];
    return found?.[0].offset === offset ? decoded("tool-events", found) : null;
  }
}
