import { Readable } from "node:stream";
import { inspect } from "node:util";
import { OutputWithheld } from "@headgate/client";
import { describe, expect, test } from "vitest";
import { MIB, OUTPUT } from "../e2e/support/http.ts";
import { mailOut, textWithSsn } from "../support/story.ts";
import { newTool, thrownBy } from "./rig.ts";

export function describeOutputs(newRig) {
  describe("an output", () => {
    test("counts for the very next call", async () => {
      const session = (await newRig()).direct();
      const send = session.guard("mail_send", newTool());
      expect(await send(mailOut.tool_params)).toBe("done");
      await session.guard("notes_read", newTool(textWithSsn))();
      expect((await thrownBy(send(mailOut.tool_params))).ruleIds).toStrictEqual(["regulated"]);
    });

    test("is scanned whatever holds its text, and is returned as it was", async () => {
      const rig = await newRig();
      const outputs = {
        buffer: { file: Buffer.from(textWithSsn) },
        binary: Buffer.concat([Buffer.of(0x89, 0, 0xff), Buffer.from(textWithSsn), Buffer.of(0)]),
        utf16: Buffer.from(`\ufeff${textWithSsn}\r\n`, "utf16le"),
        arrayBuffer: new TextEncoder().encode(textWithSsn).buffer,
        map: new Map([["note", textWithSsn]]),
        set: [new Set([textWithSsn])],
        error: { failed: new Error(textWithSsn) },
        bigint: { ssn: 219447301n },
      };
      for (const [id, output] of Object.entries(outputs)) {
        expect(await rig.direct({ id }).guard("notes_read", () => output)()).toBe(output);
        expect([id, await rig.tagsOf(id)]).toStrictEqual([id, expect.arrayContaining(["SSN"])]);
      }
    });

    test("of undefined is recorded as null", async () => {
      const rig = await newRig();
      expect(await rig.session().guard("t", () => {})()).toBeUndefined();
      expect(rig.sentTo(OUTPUT).map((body) => body.tool_output)).toStrictEqual([null]);
    });

    test("that cannot be read now is withheld", async () => {
      const session = (await newRig()).direct();
      const loop = {};
      loop[textWithSsn] = loop;
      const later = [
        new Response("x"),
        new Blob(["x"]),
        Readable.from(["x"]),
        ["x"].values(),
        { a: Promise.resolve() },
      ];
      for (const output of [...later, loop]) {
        const error = await thrownBy(session.guard("t", () => output)());
        expect(error).toBeInstanceOf(OutputWithheld);
        expect(inspect(error)).not.toContain("219");
      }
    });

    test("of bytes past the server's limit is withheld before it is read", async () => {
      const rig = await newRig();
      const error = await thrownBy(rig.session().guard("t", () => [Buffer.alloc(200 * MIB)])());
      expect([error.message, rig.sentTo(OUTPUT)]).toStrictEqual([expect.stringMatching(/larger than 33554432/), []]);
    });

    test("of any other kind is recorded as JSON.stringify writes it", async () => {
      const rig = await newRig();
      const shared = { at: new Date(0), gone: undefined, list: [undefined, Number.NaN, Object("boxed")], run() {} };
      const output = [shared, shared, JSON.parse('{"__proto__": 1}'), { toJSON: () => ({ toJSON: () => 1, a: 2 }) }];
      await rig.session().guard("t", () => output)();
      expect(JSON.stringify(rig.sentTo(OUTPUT)[0].tool_output)).toBe(JSON.stringify(output));
    });

    test("is recorded even if the signal fires while the tool runs", async () => {
      const rig = await newRig();
      const stop = new AbortController();
      await rig.direct({ signal: stop.signal }).guard("notes_read", () => stop.abort() ?? textWithSsn)();
      expect(await rig.tagsOf()).toContain("SSN");
    });
  });

  describe("what a tool throws", () => {
    test("is recorded with its causes, and thrown on", async () => {
      const rig = await newRig();
      const thrown = [new RangeError("No such row", { cause: new Error(textWithSsn) }), "text", { code: 7 }];
      for (const each of thrown) {
        expect(await thrownBy(rig.session().guard("notes_read", () => Promise.reject(each))())).toBe(each);
      }
      const recorded = rig.sentTo(OUTPUT).map((body) => body.tool_output);
      expect(recorded).toStrictEqual([`RangeError: No such row\nError: ${textWithSsn}`, "text", { code: 7 }]);
      expect(await rig.tagsOf()).toContain("SSN");
    });

    test("is not taken for the refusal of its own call", async () => {
      const rig = await newRig();
      const inner = rig.direct({ agent: "stranger" }).guard("inner", newTool());
      const outer = rig.direct().guard("outer", inner, { onRefused: () => "refused" });
      expect((await thrownBy(outer())).tool).toBe("inner");
    });
  });

  describe("a stream", () => {
    test("has each item recorded before it is passed on, and then its text as a whole", async () => {
      const rig = await newRig();
      const stream = rig.session().guardStream("notes_read", async function* () {
        yield "SSN: 219-4";
        yield Buffer.from("4-7301");
        return { lines: 1 };
      })();
      const recorded = () => rig.sentTo(OUTPUT).map((body) => body.tool_output);
      expect([(await stream.next()).value, recorded()]).toStrictEqual(["SSN: 219-4", ["SSN: 219-4"]]);
      await stream.next();
      expect(await rig.tagsOf()).not.toContain("SSN");
      expect(await stream.next()).toStrictEqual({ done: true, value: { lines: 1 } });
      expect(recorded()).toStrictEqual(["SSN: 219-4", "4-7301", { lines: 1 }, textWithSsn]);
      expect(await rig.tagsOf()).toContain("SSN");
    });

    test("that is left early is closed, and what was read of it counts", async () => {
      const rig = await newRig();
      const source = Readable.from(["SSN: 219-4", "4-7301", "more"]);
      for await (const piece of rig.direct().guardStream("notes_read", () => source)()) if (piece === "4-7301") break;
      expect([source.destroyed, await rig.tagsOf()]).toStrictEqual([true, expect.arrayContaining(["SSN"])]);
    });

    test("has its error recorded, and does not begin if it is blocked", async () => {
      const rig = await newRig();
      const [session, tool] = [rig.direct(), newTool()];
      const failing = session.guardStream("notes_read", async function* () {
        yield await Promise.reject(new Error(textWithSsn));
      });
      expect((await thrownBy(failing().next())).message).toBe(textWithSsn);
      const error = await thrownBy(session.guardStream("mail_send", tool)(mailOut.tool_params).next());
      expect([error.ruleIds, tool.mock.calls]).toStrictEqual([["regulated"], []]);
    });
  });
}
