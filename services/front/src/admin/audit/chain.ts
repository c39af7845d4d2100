/** The routes that return the audit's signed checkpoint and verify the hash chain of decisions. */

import { CHAIN_FAULTS, type ChainPoint, type ChainReport, PIN_STATES, type Pin } from "@headgate/schemas";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { type Api, epochSeconds, name, responses, seconds, spec, text } from "../../http/schemas.ts";
import { AUDIT, askAudit } from "./queries.ts";

const FORMAT = "headgate-checkpoint/1";
const CURSOR_CHARS_MAX = 32_768;

const hex = (bytes: number) =>
  z.string().regex(new RegExp(`^[0-9a-fA-F]{${2 * bytes}}$`), `must be ${2 * bytes} hex digits`);
/** Larger numbers do not survive the log's encoding. */
const count = z
  .int()
  .min(0)
  .max(2 ** 50);

const checkpointSchema = z
  .object({
    format: z.literal(FORMAT),
    tenant_id: name,
    sequence: count,
    offset: count,
    hash: hex(32),
    signed_at_ms: count,
    after_sequence: count.describe("The sequence number of the previous checkpoint, or 0 for the first."),
    catch_up: z.boolean().describe("True if some of these decisions were signed late, and not as they arrived."),
    signature: hex(64),
    public_key: hex(32).describe("The Ed25519 key that verifies the signature."),
  })
  .meta({ id: "Checkpoint" });

const point = z.object({ sequence: z.int(), offset: z.int(), at: epochSeconds }).meta({ id: "ChainPoint" });
const range = z.object({ first: point, last_sequence: z.int() });

const running = z.object({
  status: z.literal("running"),
  cursor: z.string().describe("Send this in the next request to continue verifying."),
  read: z.int(),
  to_read: z.int().describe("The number of records to read in the partition, which other tenants may share."),
});

const ended = z.object({
  status: z
    .enum(["intact", "broken", "inconclusive"])
    .describe("It is `inconclusive` if the log now begins after the checkpoint that you gave."),
  tenant_id: z.string(),
  public_key: z.string(),
  faults: z.array(
    z.object({
      kind: z.enum(CHAIN_FAULTS),
      sequence: z.int().nullable(),
      last_sequence: z.int().nullable(),
      offset: z.int().nullable(),
      message: z.string(),
    }),
  ),
  linked: z.object({ first: point, last: point }).nullable().describe("The range of decisions with valid hash links."),
  signed: z.object({ sequence: z.int(), at: epochSeconds }).nullable().describe("The latest valid checkpoint."),
  unsigned: range.nullable().describe("The decisions at the end of `linked` that no checkpoint covers."),
  signed_late: z.array(range.extend({ signed_at: epochSeconds })),
  checkpoint: z.enum(PIN_STATES).nullable().describe("How the log compares with the checkpoint that you gave."),
});

const verifySpec = spec(
  "Verify the chain of decisions against its signed checkpoints. Repeat with `cursor` until it ends.",
  "admin",
  {
    body: z
      .strictObject({ checkpoint: checkpointSchema.optional(), cursor: text(CURSOR_CHARS_MAX).optional() })
      .refine(({ checkpoint, cursor }) => !checkpoint || cursor === undefined, "a cursor carries its own checkpoint")
      .nullish(),
    response: responses(z.union([running, ended])),
  },
);

export function auditChainRoutes(api: Api, front: Front): void {
  const checkpointSpec = spec("Get the latest signed checkpoint to keep elsewhere.", "admin", {
    response: responses(checkpointSchema),
  });
  api.get(`${AUDIT}/checkpoint`, checkpointSpec, async ({ sender: { tenant } }) =>
    showCheckpoint(await askAudit(front, tenant, { kind: "ShowCheckpoint" }, "CheckpointFound")),
  );

  api.post(`${AUDIT}/verify`, verifySpec, async ({ sender: { tenant }, body }) => {
    const asked = { cursor: body?.cursor ?? null, pin: body?.checkpoint ? parseCheckpoint(body.checkpoint) : null };
    const step = await askAudit(front, tenant, { kind: "VerifyChain", ...asked }, "ChainStepped", "ChainVerified");
    if (step.kind === "ChainVerified") return showReport(tenant, step.report, step.publicKey);
    return { status: "running", cursor: step.cursor, read: step.read, to_read: step.toRead } as const;
  });
}

function showCheckpoint({ checkpoint, publicKey }: Pin): z.infer<typeof checkpointSchema> {
  return {
    format: FORMAT,
    tenant_id: checkpoint.tenant,
    sequence: checkpoint.sequence,
    offset: checkpoint.offset,
    hash: checkpoint.hash.toString("hex"),
    signed_at_ms: checkpoint.signedAtMs,
    after_sequence: checkpoint.afterSequence,
    catch_up: checkpoint.isCatchUp,
    signature: checkpoint.signature.toString("hex"),
    public_key: publicKey.toString("hex"),
  };
}

function parseCheckpoint(kept: z.infer<typeof checkpointSchema>): Pin {
  const checkpoint = {
    tenant: kept.tenant_id,
    sequence: kept.sequence,
    offset: kept.offset,
    hash: Buffer.from(kept.hash, "hex"),
    signedAtMs: kept.signed_at_ms,
    afterSequence: kept.after_sequence,
    isCatchUp: kept.catch_up,
    signature: Buffer.from(kept.signature, "hex"),
  };
  return { checkpoint, publicKey: Buffer.from(kept.public_key, "hex") };
}

function showReport(tenant: string, report: ChainReport, publicKey: Buffer): z.infer<typeof ended> {
  const { faults, first, last, signed, firstUnsigned, late, pin } = report;
  const shown = ({ sequence, offset, atMs }: ChainPoint) => ({ sequence, offset, at: seconds(atMs) });
  return {
    status: faults.length > 0 ? "broken" : pin === "expired" ? "inconclusive" : "intact",
    tenant_id: tenant,
    public_key: publicKey.toString("hex"),
    faults: faults.map(({ fault, sequence, lastSequence, offset, message }) => ({
      kind: fault,
      sequence,
      last_sequence: lastSequence,
      offset,
      message,
    })),
    linked: first && last && { first: shown(first), last: shown(last) },
    signed: signed && { sequence: signed.sequence, at: seconds(signed.signedAtMs) },
    unsigned: firstUnsigned && last && { first: shown(firstUnsigned), last_sequence: last.sequence },
    signed_late: late.map((each) => ({
      first: shown(each.first),
      last_sequence: each.lastSequence,
      signed_at: seconds(each.signedAtMs),
    })),
    checkpoint: pin,
  };
}
