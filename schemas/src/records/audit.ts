import { bytes, type Infer, long, record, string } from "../builder.ts";

export const SignedCheckpoint = record("SignedCheckpoint", "Vouches for a tenant's decisions up to this sequence.", {
  tenant: string,
  sequence: long,
  hash: bytes,
  signedAtMs: long,
  signature: bytes,
});
export type SignedCheckpoint = Infer<typeof SignedCheckpoint>;
