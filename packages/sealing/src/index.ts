export * from "./keyring.ts";
export * from "./sealer.ts";
