import { randomBytes } from "node:crypto";
import type { Command } from "@commander-js/extra-typings";
import { z } from "zod";
import { anything, exchange, FLOW_CONTROL, type Request, readTarget } from "../api.ts";
import { messageOf } from "../failure.ts";
import { printLines, printNote } from "../print.ts";
import { policyFor, SESSIONS, walkthrough } from "../selftest/walkthrough.ts";
import { temporarily, type Undo } from "../temporary.ts";
import { REGISTRY } from "./agents.ts";
import { APPROVALS } from "./approvals.ts";

const POLICY = `${FLOW_CONTROL}/policy`;
const ID = /^selftest-[0-9a-f]{8}$/;

const Current = z.object({
  configured: z.boolean(),
  globally_disabled: z.boolean(),
  version: z.number(),
  policy: z.looseObject({ description: z.string().optional() }).nullable(),
});

export function addSelftest(program: Command): void {
  program
    .command("selftest")
    .description("check blocking and approvals on a running server; the tenant's policy is set aside while it runs")
    .option("--base-url <url>", "the server, in place of HEADGATE_URL")
    .option("--api-key <key>", "an admin key, in place of HEADGATE_KEY")
    .action((flags) => {
      const target = readTarget(flags);
      const request: Request = async (...args) => (await exchange(target, ...args)).answer;
      return temporarily((undo, interrupted) => test(request, undo, interrupted));
    });
}

async function test(request: Request, undo: Undo, interrupted: AbortSignal): Promise<void> {
  const id = `selftest-${randomBytes(4).toString("hex")}`;
  const before = await request(Current, "GET", POLICY);
  if (before.globally_disabled) throw new Error("this server runs with SHIELD_XFLOW off, so it judges no flow");
  if (before.configured && !before.policy) throw new Error("the saved policy is invalid, so it could not be put back");
  const { mode } = await request(z.object({ mode: z.string() }), "GET", "/v1/tenant/me");
  if (mode === "monitor") throw new Error("this tenant is in monitor mode, so it blocks nothing");

  await request(anything, "POST", REGISTRY, { agent_id: id, tools: [`${id}.*`] });
  undo(() => request(anything, "DELETE", `${REGISTRY}/${id}`));
  for (const session of SESSIONS) undo(() => request(anything, "DELETE", `${FLOW_CONTROL}/sessions/${id}-${session}`));
  interrupted.throwIfAborted();
  undo(() =>
    restorePolicy(request, id, before.version).catch((error) => {
      const remedy = before.configured ? `rollback ${before.version}` : "delete";
      throw new Error(`${messageOf(error)}. The test's policy may still be in force. Run: headgate policy ${remedy}`);
    }),
  );
  await request(anything, "PUT", POLICY, policyFor(id));

  // A denial changes nothing if the request has been used.
  const withdraw = (requestId: string): void =>
    undo(() => request(anything, "POST", `${APPROVALS}/${requestId}/deny`, { approver: "headgate selftest" }));
  const counts = { passed: 0, failed: 0 };
  for await (const [claim, failure] of walkthrough(request, id, withdraw)) {
    printLines([failure === null ? `PASS  ${claim}` : `FAIL  ${claim}: ${failure}`]);
    counts[failure === null ? "passed" : "failed"] += 1;
    interrupted.throwIfAborted();
  }
  printLines([`${counts.passed} passed, ${counts.failed} failed`]);
  if (counts.failed > 0) process.exitCode = 1;
}

async function restorePolicy(request: Request, id: string, versionBefore: number): Promise<void> {
  const now = await request(Current, "GET", POLICY);
  if (now.version === versionBefore) return;
  if (now.policy?.description !== id)
    return printNote("Someone changed the policy meanwhile, and it is left as it is.");
  const version = await ownVersionBefore(request, now.version);
  if (version === null) await request(anything, "DELETE", POLICY);
  else await request(anything, "POST", `${POLICY}/rollback`, { version });
}

/**
 * Null if the tenant had no policy. It need not be the version that this test saw at its start: somebody may have saved
 * one since, and that one may have been another self-test's.
 */
async function ownVersionBefore(request: Request, later: number): Promise<number | null> {
  for (let version = later - 1; version > 0; version--) {
    const { policy } = await request(Current.pick({ policy: true }), "GET", `${POLICY}/versions/${version}`);
    if (!ID.test(policy?.description ?? "")) return policy && version;
  }
  return null;
}
