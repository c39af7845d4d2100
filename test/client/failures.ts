import { request } from "node:http";
import { inspect } from "node:util";
import { OutputWithheld, RequestFailed } from "@headgate/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { CHECK, OUTPUT } from "../e2e/support/http.ts";
import { textWithSsn } from "../support/story.ts";
import { newTool, thrownBy } from "./rig.ts";

export const IN_FLIGHT_MAX = 16;

const busy = (status, retryAfter = "0") => [status, '{"detail": "Try again."}', { "retry-after": retryAfter }];

export function describeFailures(newRig) {
  /** The error of a call that must not run. */
  async function failureOf(session) {
    const tool = newTool();
    const error = await thrownBy(session.guard("t", tool)());
    expect([error instanceof RequestFailed, tool.mock.calls]).toStrictEqual([true, []]);
    return error;
  }
  const failOpen = () => true;

  describe("with no verdict, a tool does not run", () => {
    test("a wrong key, the wrong scope or a bad field is named, and not tried again", async () => {
      const rig = await newRig();
      const approver = await rig.admin.issueKey("approver", { name: "dana" });
      const lines = [];
      for (const options of [{ key: "wrong" }, { key: approver.key }, { id: "s".repeat(513) }]) {
        const { reason, message } = await failureOf(rig.session({ failOpen, ...options }));
        lines.push(`${reason}: ${message}`);
      }
      expect(lines).toStrictEqual([
        "unauthorized: Headgate answered 401: This API key is not known",
        expect.stringMatching(/^unauthorized: Headgate answered 403: .* scope is approver$/),
        expect.stringMatching(/^invalid: Headgate answered 422: session_id: .*512/),
      ]);
      expect(rig.requests).toHaveLength(3);
    });

    test("a tenant with no room left gets the server's 429", async () => {
      const { runtime, direct } = await newRig();
      for (let taken = 0; taken < IN_FLIGHT_MAX / 2; taken++) {
        const unfinished = request(runtime.url + CHECK, { method: "POST", headers: { "x-api-key": runtime.key } });
        unfinished.on("error", () => {}).write("{");
        onTestFinished(() => void unfinished.destroy());
      }
      await expect.poll(async () => (await runtime.send("GET", "/v1/tenant/me")).status, { timeout: 20_000 }).toBe(429);
      const { reason, status, retryAfterMs } = await failureOf(direct({ retries: 0, failOpen }));
      expect([reason, status, retryAfterMs]).toStrictEqual(["unavailable", 429, 1000]);
    });

    test("a busy server is asked again, but not for ever, nor before the time that it names", async () => {
      const rig = await newRig();
      const faults = [busy(429), busy(503, new Date(0).toUTCString()), null, busy(503)];
      rig.intercept = () => faults.shift();
      expect(await rig.session().guard("t", newTool())()).toBe("done");
      expect(rig.requests.splice(0).map(({ path }) => path)).toStrictEqual([CHECK, CHECK, CHECK, OUTPUT, OUTPUT]);
      for (const [retryAfter, attempts] of Object.entries({ 0: 4, 3600: 1 })) {
        rig.intercept = () => busy(503, retryAfter);
        expect((await failureOf(rig.session({ failOpen }))).message).toBe("Headgate answered 503: Try again.");
        expect(rig.requests.splice(0)).toHaveLength(attempts);
      }
    });

    test("a server that is out of reach, or silent", async () => {
      const rig = await newRig();
      rig.intercept = () => "drop";
      const { reason, message } = await failureOf(rig.session({ retries: 1 }));
      expect([reason, rig.requests.length]).toStrictEqual(["unreachable", 2]);
      expect(message).toMatch(`Headgate cannot be reached at ${rig.url}: `);
      rig.intercept = () => new Promise(() => {});
      expect((await failureOf(rig.session({ timeoutMs: 20, failOpen }))).reason).toBe("timeout");
    });

    test("an answer that is not Headgate's, or a redirect", async () => {
      const rig = await newRig();
      for (const answer of [
        [200, "<html>"],
        [200, '{"allowed": "true"}'],
        [307, "", { location: "/elsewhere" }],
      ]) {
        rig.intercept = () => answer;
        expect((await failureOf(rig.session({ failOpen }))).reason).toBe("unexpected");
      }
      expect(rig.requests.map(({ path }) => path)).toStrictEqual([CHECK, CHECK, CHECK]);
    });

    test("unless the session fails open, and is told of each step that it leaves out", async () => {
      const rig = await newRig();
      rig.intercept = () => "drop";
      const errors = [];
      const session = rig.session({ retries: 0, failOpen: (error) => errors.push(error.reason) > 0 });
      expect([await session.guard("t", newTool())(), errors]).toStrictEqual(["done", ["unreachable", "unreachable"]]);
      await failureOf(rig.session({ retries: 0, failOpen: () => false }));
    });
  });

  test("what could not be recorded is withheld, whether it was returned or thrown", async () => {
    const rig = await newRig();
    const refused = JSON.stringify({ allowed: false, guardrail_results: [{ message: "Not recorded yet" }] });
    for (const fault of ["drop", busy(503), [200, refused]]) {
      rig.intercept = ({ path }) => path === OUTPUT && fault;
      for (const tool of [() => textWithSsn, () => Promise.reject(new Error(textWithSsn))]) {
        const error = await thrownBy(rig.session({ retries: 0 }).guard("notes_read", tool)());
        expect(error).toBeInstanceOf(OutputWithheld);
        expect(error.message).toMatch(/^notes_read ran, but its output is withheld/);
        expect(inspect(error, { depth: null })).not.toContain(textWithSsn);
      }
    }
  });
}
