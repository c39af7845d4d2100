import { once } from "node:events";
import { type Batch, type Claim, type LogAccess, OffsetOutOfRange } from "@headgate/log";
import { asBuffer, type Holding } from "./protocol.ts";

type Reader = { readonly batches: AsyncIterator<Batch>; readonly ending: AbortController };

/** Lends the log and a claim to the thread. `end` closes whatever readers it left open. */
export function lend(log: LogAccess, claim: Claim): { readonly holding: Holding; end(): Promise<void> } {
  const readers = new Map<number, Reader>();

  async function close(number: number): Promise<void> {
    const reader = readers.get(number);
    readers.delete(number);
    reader?.ending.abort();
    await reader?.batches.return?.();
  }

  const holding: Holding = {
    append: (to, records) =>
      log.append(
        to,
        records.map((record) => ({ ...record, value: asBuffer(record.value) })),
      ),
    bounds: (of) => log.bounds(of),
    async open(number, at, range) {
      const ending = new AbortController();
      const batches = log.read(at, { ...range, signal: ending.signal })[Symbol.asyncIterator]();
      readers.set(number, { batches, ending });
    },
    async pull(number) {
      try {
        const next = await readers.get(number)?.batches.next();
        return !next || next.done ? null : next.value;
      } catch (error) {
        if (error instanceof OffsetOutOfRange) return { outOfRange: error.bounds };
        throw error;
      }
    },
    close,
    committed: () => claim.committed(),
    commit: async (nextOffset) => claim.commit(nextOffset),
    revoked: async () => void (claim.signal.aborted || (await once(claim.signal, "abort"))),
  };
  return { holding, end: async () => void (await Promise.all([...readers.keys()].map(close))) };
}
