import { CallRefused, HeadgateError, Session } from "@headgate/client";
import { describe, expect, test } from "vitest";
import { CHECK, OUTPUT } from "../e2e/support/http.ts";
import { tokenHeader } from "../e2e/support/identities.ts";
import { AGENT, flowResult } from "../support/client.ts";
import { policy, publish, readContract } from "../support/story.ts";
import { newTool, thrownBy } from "./rig.ts";

export function describeCalls(newRig) {
  describe("a guarded call", () => {
    test("is checked, run and recorded, with one id and the same arguments", async () => {
      const rig = await newRig();
      const output = { text: "Terms" };
      const read = rig.session({ route: "files" }).guard("drive_read_file", async (input) => {
        expect(rig.requests.map(({ path }) => path)).toStrictEqual([CHECK]);
        input.file_id = "changed by the tool";
        return output;
      });
      expect(await read({ file_id: "contract.pdf" })).toBe(output);
      const [check] = rig.sentTo(CHECK);
      const tool_call_id = expect.stringMatching(/^[\da-f-]{36}$/);
      expect(check).toStrictEqual({ agent_key: AGENT, session_id: "s", route: "files", ...readContract, tool_call_id });
      expect(rig.sentTo(OUTPUT)).toStrictEqual([{ ...check, tool_output: output, use_sanitized_output: true }]);
    });

    test("that is blocked never runs, and its error has the server's message and advice", async () => {
      const rig = await newRig();
      const [session, tool] = [rig.session(), newTool()];
      await session.guard("drive_read_file", newTool())({});
      const error = await thrownBy(session.guard(publish.tool_name, tool)(publish.tool_params, { toolCallId: "c1" }));
      const answer = await rig.runtime.check("s", publish);
      expect(answer.advice).toContain("Rule 'never-publish' allows the call with");
      expect([error instanceof CallRefused, error instanceof HeadgateError]).toStrictEqual([true, true]);
      expect({ ...error, message: error.message }).toStrictEqual({
        name: "CallRefused",
        reason: "blocked",
        tool: "github_create_repo",
        toolCallId: "c1",
        requestId: null,
        ruleIds: ["never-publish"],
        message: `github_create_repo did not run. Headgate blocked it. ${flowResult(answer).message}\n${answer.advice}`,
      });
      const quiet = session.guard(publish.tool_name, tool, { onRefused: (refusal) => refusal.message });
      expect(await quiet(publish.tool_params)).toBe(error.message);
      expect([tool.mock.calls, rig.sentTo(OUTPUT).length]).toStrictEqual([[], 1]);
    });

    test("runs if the policy only monitors", async () => {
      const session = (await newRig({ ...policy, mode: "monitor" })).direct();
      await session.guard("drive_read_file", newTool())({});
      expect(await session.guard(publish.tool_name, newTool())(publish.tool_params)).toBe("done");
    });

    test("carries the role, and a token that is asked for anew", async () => {
      const rig = await newRig();
      await rig.admin.register("desk", { role_permissions: { clerk: ["notes_*"], guest: ["help"] } });
      const call = (options) => rig.direct({ agent: "desk", ...options }).guard("notes_read", newTool())();
      expect(await call({ userRole: "clerk" })).toBe("done");
      expect((await thrownBy(call({ userRole: "guest" }))).reason).toBe("blocked");
      let minted = 0;
      const agentToken = async () => {
        minted++;
        return (await tokenHeader(rig.admin, { agent_id: "desk", user_role: "clerk" }))["x-agent-token"];
      };
      expect([await call({ userRole: "guest", agentToken }), minted]).toStrictEqual(["done", 2]);
    });

    test("takes its id from the framework, and passes the framework's context on", async () => {
      const rig = await newRig();
      const tool = newTool();
      const contexts = [{ toolCallId: "a" }, { toolCall: { id: "b" } }, { toolCallId: "c".repeat(999) }];
      for (const context of contexts) await rig.session().guard("notes_read", tool)({}, context);
      expect(rig.sentTo(OUTPUT).map((body) => body.tool_call_id)).toStrictEqual(["a", "b", "c".repeat(256)]);
      expect(tool.mock.calls[0][1]).toBe(contexts[0]);
    });

    test("may have a date, one bare value or no arguments", async () => {
      const rig = await newRig();
      const tool = newTool();
      const calls = [[{ at: new Date(0), cc: undefined }], ["text"], [[1, 2]], []];
      for (const args of calls) await rig.session().guard("notes_read", tool)(...args);
      expect(tool.mock.calls).toStrictEqual(calls);
      const params = rig.sentTo(CHECK).map((body) => body.tool_params);
      expect(params).toStrictEqual([{ at: "1970-01-01T00:00:00.000Z" }, { input: "text" }, { input: [1, 2] }, {}]);
    });

    test("is refused if Headgate would not see all of its arguments", async () => {
      const rig = await newRig();
      const tool = newTool();
      const send = rig.session().guard("mail_send", tool);
      const why = async (...args) => (await thrownBy(send(...args))).message;
      const loop = { to: [] };
      loop.to.push(loop);
      expect(await why({ to: new Set(["eve@globex.example"]) })).toBe(
        "The arguments of mail_send cannot be checked: 'to' is of type Set, and only JSON values and dates are taken",
      );
      const hiding = { to: "eve@globex.example", toJSON: () => ({}) };
      const odd = [
        hiding,
        loop,
        Buffer.from("x"),
        new URL(rig.url),
        new (class Mail {})(),
        1n,
        Number.NaN,
        new Date(""),
      ];
      for (const to of odd) expect(await why({ to })).toMatch(/^The arguments of mail_send cannot be checked/);
      expect(await why("Summary", "eve@globex.example")).toMatch(/must take its arguments as one object/);
      expect([tool.mock.calls, rig.requests]).toStrictEqual([[], []]);
    });

    test("does not begin once its signal has fired", async () => {
      const rig = await newRig();
      const [tool, reason] = [newTool(), new Error("stopped")];
      const signal = AbortSignal.abort(reason);
      const calls = [
        rig.session({ signal }).guard("t", tool)({}),
        rig.session().guard("t", tool, { signal })({}),
        rig.session().guard("t", tool)({}, { abortSignal: signal }),
        rig.session().guard("t", tool)({}, { signal }),
      ];
      expect(await Promise.all(calls.map(thrownBy))).toStrictEqual(Array(4).fill(reason));
      expect([tool.mock.calls, rig.requests]).toStrictEqual([[], []]);
    });
  });

  describe("a session's settings", () => {
    const good = { url: "https://headgate.example/", key: "k", agent: "a", id: "s" };
    test.each([
      [{ url: undefined }, "Headgate's url is missing"],
      [{ url: "headgate.example:8787" }, "must start with http://"],
      [{ url: "https://ada:secret@headgate.example" }, "have no user"],
      [{ key: " " }, "Headgate's key is missing"],
      [{ key: "one\ntwo" }, "Headgate's key has a character that no header can carry"],
      [{ id: "" }, "Headgate's session id is missing"],
      [{ agent: undefined }, "Headgate's agent is missing"],
      [{ waitMs: Number.NaN }, "Headgate's waitMs must be a number, 0 or more"],
    ])("%o is refused at once", (changes, message) => {
      expect(() => new Session({ ...good, ...changes })).toThrow(message);
    });

    test("a key may be as a file gave it, and a url may end in a slash", async () => {
      const { runtime, direct } = await newRig();
      const session = direct({ url: `${runtime.url}/`, key: `\ufeff${runtime.key}\r\n` });
      expect(await session.guard("t", newTool())()).toBe("done");
      expect(JSON.stringify(session)).not.toContain(runtime.key);
    });
  });
}
