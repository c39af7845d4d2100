/** Puts outputs together again from the chunks in which a front appended them to the log. */
import type { StoredRecord } from "@headgate/log";
import { formatEventId, type OutputChunk } from "@headgate/schemas";

/** A front sends an output's chunks together, so if a set stays incomplete for this long, its front has failed. */
const INCOMPLETE_MS_MAX = 5 * 60_000;

/** An output whose chunks have all arrived. */
export type AssembledOutput = {
  /** The earliest record of the output. */
  readonly record: StoredRecord;
  readonly chunks: readonly OutputChunk[];
};

/** Gathers the chunks of outputs, which may be interleaved and repeated. */
export class ChunkAssembler {
  readonly #incomplete = new Map<
    string,
    { readonly record: StoredRecord; readonly chunks: Map<number, OutputChunk> }
  >();

  /** Returns the output that this chunk completes, if any. */
  add(record: StoredRecord, chunk: OutputChunk): AssembledOutput | null {
    for (const [id, { record: first }] of this.#incomplete) {
      if (record.appendedAtMs - first.appendedAtMs < INCOMPLETE_MS_MAX) break;
      this.#incomplete.delete(id);
    }
    const id = formatEventId(chunk.metadata.id);
    const output = this.#incomplete.get(id) ?? { record, chunks: new Map<number, OutputChunk>() };
    output.chunks.set(chunk.index, chunk);
    if (output.chunks.size < chunk.count) {
      this.#incomplete.set(id, output);
      return null;
    }
    this.#incomplete.delete(id);
    return { record: output.record, chunks: [...output.chunks.values()].sort((a, b) => a.index - b.index) };
  }

  /** The first offset of each incomplete output, from which the next recorder would have to read. */
  get offsets(): number[] {
    return Array.from(this.#incomplete.values(), ({ record }) => record.offset);
  }
}
