export * from "./kinds.ts";
export * from "./signer.ts";
export * from "./verify.ts";
