/** The front's settings. The server reads them from the environment and checks them at start. */

import type { SinkAllowlist } from "@headgate/audit";
import { z } from "zod";
import type { OperatorUpstream } from "./upstreams/schemas.ts";

/** A tenant's id. It is the first part of every entity key, so it cannot contain a slash. */
export const tenantId = z
  .string()
  .regex(/^[a-z0-9][a-z0-9_.-]{0,63}$/, "must be 1 to 64 lower-case letters, digits, '_', '.' or '-'");

/** Whether the routes that change things insist on their key scope. SHIELD_REGISTRY_WRITE_SCOPE sets it. */
type WriteGate = "off" | "warn" | "enforce";

/** The settings of one front. docs/configuration.md describes those that an operator sets. */
export type FrontSettings = SinkAllowlist & {
  readonly host: string;
  readonly port: number;
  readonly version: string;
  /** The path of threads/worker.ts as JavaScript. */
  readonly workerFile: string;
  /** The folder of the built console. */
  readonly consoleDir: string;
  readonly publicUrl: string | undefined;
  readonly signInTtlMs: number;
  readonly spoolFile: string;
  readonly spoolBytesMax: number;
  readonly decisionTimeoutMs: number;
  /** How long a front that is told to stop goes on serving, and says that it is not ready. */
  readonly drainMs: number;
  readonly inFlightMax: number;
  readonly keyRotationMs: number;
  readonly upstreams: readonly OperatorUpstream[];
  readonly gatewayOrigins: readonly string[];
  readonly writeGate: WriteGate;
  readonly flowControlOff: boolean;
  readonly operatorKey: string | undefined;
  readonly firstTenant: {
    readonly id: string;
    readonly admin: string | undefined;
    readonly runtime: string | undefined;
  };
};
