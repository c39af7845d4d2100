export * from "./fingerprints.ts";
export * from "./keyring.ts";
export * from "./sealer.ts";
