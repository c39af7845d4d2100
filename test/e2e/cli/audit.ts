import { once } from "node:events";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { describe, expect, test } from "vitest";
import { policy, publish, readContract } from "../../support/story.ts";
import { search, untilSigned } from "../api/audit.ts";
import { commandFor, failed, printed, startStandIn } from "../support/command.ts";

const has = (part) => expect.stringContaining(part);
const parsed = (stdout) => stdout.match(/.+/g).map((line) => JSON.parse(line));

export function describeAuditCommands(newTenant, scratch) {
  describe.concurrent("headgate audit", () => {
    test("searches, pages, and shows no control character that an agent sent", async () => {
      const { admin, runtime, run } = await newTenant(policy);
      for (const call of [readContract, publish]) await runtime.check("a\u001b[2Jb\u009b", call);

      const { stdout } = await run("audit --rule never-publish --since 1h");
      expect(stdout).toMatch(/^AT .* MESSAGE\n\S+Z +\d+ +call +block +test-agent +a\\u001b\[2Jb\\u009b +github_.*\n$/);

      const first = await run("audit --json --limit 2");
      const rest = await run(`audit --json --before ${/--before (\S+)/.exec(first.stderr)[1]}`);
      expect(first.stdout).not.toContain("\u009b");
      expect(parsed(first.stdout + rest.stdout)).toStrictEqual((await search(admin)).events);
      expect((await run("audit --severity high")).stdout).toBe(stdout);
      expect(await run("audit --agent nobody")).toStrictEqual(printed("", "No event matches.\n"));
      expect(await run("audit --kind calls")).toStrictEqual(failed(has("kind: Invalid option")));
      expect(await run("audit verfy")).toStrictEqual(failed(has("too many arguments")));
    });

    test("exports to a private file, in the format of its ending, and overwrites none", async () => {
      const { id, admin, run } = await newTenant();
      const { events } = await search(admin);
      expect(parsed((await run("audit export")).stdout)).toStrictEqual(events.reverse());

      const file = scratch(`${id}.csv`);
      expect(await run(["audit", "export", "--action", "audit.export", "--out", file])).toMatchObject({ code: 0 });
      expect(readFileSync(file, "utf8")).toMatch(/^\ufeffat,sequence,.*\r\n.*,admin,audit\.export,.*\r\n$/);
      expect(statSync(file).mode & 0o777).toBe(0o600);
      expect(await run(["audit", "export", "--out", file])).toStrictEqual(failed(has("exists")));
    });

    test("leaves no file of an export that breaks off", async () => {
      const server = createServer((_request, response) => {
        response.writeHead(200, { "content-type": "text/csv" }).write("at,sequence\r\n", () => response.destroy());
      }).listen(0, "127.0.0.1");
      await once(server, "listening");
      const file = scratch("broken-off.csv");
      const run = commandFor({ url: `http://127.0.0.1:${server.address().port}`, key: "k" });
      const result = await run(["audit", "export", "--out", file]).finally(() => server.close());
      expect([result, existsSync(file)]).toStrictEqual([failed(has("broke off")), false]);
    });

    test("verifies, and holds the log to a kept checkpoint, however Windows saved it", async () => {
      const { id, admin, run } = await newTenant();
      const { sequence, public_key } = await untilSigned(admin);
      const file = scratch(`${id}.json`);
      const { stdout } = await run("audit checkpoint");
      writeFileSync(file, `\ufeff${stdout.replaceAll("\n", "\r\n")}`, "utf16le");

      const result = await run(["audit", "verify", "--checkpoint", file]);
      expect(result).toStrictEqual(printed(has(`The chain is intact.\nLinked:      decisions 1 to ${sequence}, from`)));
      expect(result.stdout).toContain(`Checkpoint:  the log holds it\nPublic key:  ${public_key}\n`);
      expect(await run("audit verify --checkpoint -", "{}")).toStrictEqual(failed(has("it is not what")));
    });

    test("takes a verification through its steps and a busy server, and exits with 1 if it cannot check", async () => {
      const { admin } = await newTenant();
      const report = await admin.ok("POST", "/v1/tenant/me/audit/verify");
      const answers = [
        [200, { status: "running", cursor: "c", read: 1, to_read: 2 }],
        [503, { detail: "Try again." }],
        [200, report],
        [503, { detail: "The sinks service did not answer." }],
      ];
      const standIn = await startStandIn(() => answers.shift().map((part, at) => (at ? JSON.stringify(part) : part)));
      const run = commandFor({ url: standIn.url, key: "k" });
      const [done, refused] = [await run("audit verify --json"), await run("audit verify")];
      await standIn.close();
      expect([done.code, JSON.parse(done.stdout)]).toStrictEqual([0, report]);
      expect(refused).toStrictEqual(failed(has("did not answer")));
    });
  });
}
