import { expect } from "vitest";
import { type Environment, headgate } from "../support/process.ts";

/** Runs `headgate doctor`. `troubles` has a line for each finding that is not ok. */
export async function doctor(env: Environment, ...flags: string[]) {
  const keys = { HEADGATE_ADMIN_KEY: "", HEADGATE_RUNTIME_KEY: "", HEADGATE_OPERATOR_KEY: "" };
  const { code, stdout, stderr } = await headgate(["doctor", "--json", ...flags], { ...env, ...keys }).exited;
  expect(stderr).toBe("");
  const found = JSON.parse(stdout).findings.filter(({ status }) => status !== "ok");
  const prefix = env.HEADGATE_TOPIC_PREFIX ?? "";
  const troubles = found.map(({ status, check, found }) => `${status} ${check}: ${found}`.replaceAll(prefix, ""));
  return { code, troubles, mends: found.map(({ mend }) => mend) };
}

export const lines = (...patterns: (string | RegExp)[]) => patterns.map((pattern) => expect.stringMatching(pattern));
