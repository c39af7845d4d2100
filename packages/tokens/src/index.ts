/** Signs and verifies grants, agent tokens and capabilities, as Ed25519 JWTs. */

export * from "./kinds.ts";
export * from "./signer.ts";
export * from "./verify.ts";
