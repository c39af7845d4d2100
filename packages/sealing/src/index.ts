/** The keyring, and the encryption and keyed digests that keep the log from becoming a leak. */

export * from "./keyring.ts";
export * from "./sealer.ts";
