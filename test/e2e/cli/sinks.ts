import { eventually } from "@headgate/log/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { readContract } from "../../support/story.ts";
import { commandFor, failed, printed } from "../support/command.ts";
import { startReceivers } from "../support/receivers.ts";

const has = (part) => expect.stringContaining(part);

export function describeSinkCommands(newTenant) {
  describe("headgate sinks", () => {
    let receivers: Awaited<ReturnType<typeof startReceivers>>;
    beforeAll(async () => {
      receivers = await startReceivers();
    });
    afterAll(() => receivers.close());

    test("puts a sink with its secret from the environment, tests it, switches it and removes it", async () => {
      const [{ admin }, receiver] = [await newTenant(), receivers.add()];
      const run = commandFor(admin, { HOOK_SECRET: receiver.settings.secret });
      const file = `settings:\n  type: webhook\n  url: ${receiver.settings.url}\n  secret: { env: HOOK_SECRET }\nfilter:\n  agents: [007]\n`;

      expect(await commandFor(admin)("sinks put hook -", file)).toStrictEqual(
        failed(has("settings.secret: the variable")),
      );
      expect(await run("sinks put hook -", file)).toStrictEqual(printed(has("Sink hook is created")));
      expect(await run("sinks test hook")).toStrictEqual(printed(has("The receiver took the test event")));
      expect((await run("sinks get hook")).stdout).toMatch(/secret: "\*\*\*".*agents:\n +- "007"/s);
      receiver.answer = () => [401, "\u001b[2Jwho"];
      const refused = await run("sinks test hook");
      expect([refused, refused.stderr.includes("\u001b")]).toStrictEqual([failed(has("401")), false]);
      await run("sinks disable hook");
      expect((await run("sinks list")).stdout).toMatch(/^hook +webhook +disabled +0$/m);
      expect(await run("sinks remove hook")).toStrictEqual(printed("Removed hook.\n"));
    });

    test("names the field that is wrong in a file", async () => {
      const { run } = await newTenant();
      expect(await run("sinks put a -", "type: file")).toStrictEqual(failed(has("it needs `settings:`")));
      expect(await run("sinks put a -", "settings: {type: slack, uri: x}")).toStrictEqual(failed(has("settings.url")));
    });

    test("lists dead letters, and sends them again", async () => {
      const [{ run, runtime }, receiver] = [await newTenant(), receivers.add(() => [422, "not now"])];
      await runtime.check("s", readContract);
      await run(
        "sinks put hook - --since 1h",
        JSON.stringify({ settings: receiver.settings, filter: { kinds: ["call"] } }),
      );
      await eventually(async () => (await run("sinks dead-letters hook")).stdout).toMatch(
        /-0 .* call +allow .*not now/,
      );

      receiver.answer = () => undefined;
      expect(await run("sinks resend hook")).toStrictEqual(failed(has("either some events' ids or --all")));
      expect(await run("sinks discard hook nothing")).toMatchObject({ code: 1, stdout: "Discarded: 0\n" });
      expect(await run("sinks resend hook --all")).toStrictEqual(printed("Queued to be sent again: 1\n"));
      await eventually(receiver.brief).toStrictEqual(["call allow"]);
    });
  });
}
