import type { Caused } from "@headgate/replay";
import { valuesOf } from "./pages.ts";
import type { Source } from "./source.ts";

/** Finds the events that decisions name. Their offsets only rise, so one page at a time is enough. */
export class Events {
  readonly #source: Source;
  readonly #until: number;
  #offsets: Float64Array = new Float64Array();
  #eventAt: (index: number) => Caused | null = () => null;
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
      this.#eventAt = await valuesOf("tool-events", page, decoders.events);
      this.#offsets = page.offsets;
      this.#index = 0;
      this.#nextOffset = page.nextOffset;
    }
  }

  /** Null if the log no longer keeps it. */
  at(offset: number): Caused | null {
    while ((this.#offsets[this.#index] ?? offset) < offset) this.#index += 1;
    return this.#offsets[this.#index] === offset ? this.#eventAt(this.#index) : null;
  }
}
