/** The records that explain a verdict: the rules that fired, the reads behind them and the call's destination. */

import { boolean, enumeration, type Infer, list, long, nullable, record, string } from "../builder.ts";
import { Classification, Evidence, Exposure, Path } from "./vocabulary.ts";

export const Source = record("Source", "A read that set off a rule, with the labels that today's policy gives it.", {
  tool: string,
  route: string,
  apps: list(string),
  classification: nullable(Classification),
  tags: list(string),
  isUntrusted: boolean,
  evidence: Evidence,
  path: Path,
  toolCallId: string,
  scope: enumeration("Scope", ["session", "principal", "reference", "call"]),
  count: long,
  sequence: long,
  atMs: long,
});
export type Source = Infer<typeof Source>;

export const FlowAction = enumeration("FlowAction", ["allow", "warn", "require_approval", "block"]);

export const VALUE_ORIGINS = ["prompt", "trusted", "untrusted", "nowhere"] as const;

const ArgumentOrigin = record("ArgumentOrigin", "Where a value that set off a rule came from.", {
  param: string,
  /** Null if that cannot be told. */
  origin: nullable(enumeration("ValueOrigin", VALUE_ORIGINS)),
});
export type ArgumentOrigin = Infer<typeof ArgumentOrigin>;

export const Violation = record("Violation", "A rule that fired, with its newest sources.", {
  ruleId: string,
  action: FlowAction,
  description: string,
  ruleMessage: string,
  safeAlternatives: list(string),
  minApprovals: long,
  approvalTtlSeconds: long,
  sources: list(Source),
  sourceCount: long,
  origins: list(ArgumentOrigin),
  /** How the call could be made without setting this rule off. */
  advice: string,
});
export type Violation = Infer<typeof Violation>;

export const Destination = record("Destination", "Where a call sends data.", {
  tool: string,
  apps: list(string),
  exposure: Exposure,
});
export type Destination = Infer<typeof Destination>;
