import { describe, expect, test } from "vitest";
import { mailOut, policy, readCustomer } from "../../support/story.ts";
import { deny, hold, holding, mailBody, requestIdOf } from "../support/approvals.ts";
import { commandFor, failed, printed } from "../support/command.ts";
import { APPROVALS, CHECK } from "../support/http.ts";

const matches = (pattern) => expect.stringMatching(pattern);
const argumentsIn = ({ stdout }) => stdout.slice(stdout.indexOf("\narguments:\n") + "\narguments:\n".length);

export function describeApprovalCommands(newTenant) {
  describe.concurrent("headgate approvals", () => {
    test("lists what is pending, filters, and says how to go on", async () => {
      const { admin, runtime, run } = await newTenant(policy);
      const [a, b, c] = [await hold(runtime, "a"), await hold(runtime, "b"), await hold(runtime, "c")];
      await deny(admin, a);
      const row = (id, status) => `^ID .*\n${id} +${status} +0 of 1 +\\S+Z +test-agent +mail_send +customers\n$`;
      const first = await run("approvals list --limit 1");
      expect(first).toStrictEqual(
        printed(matches(row(c, "pending")), matches(/^There are 2 in all.* --before \d+\n$/)),
      );
      expect(await run(`approvals list ${/--before \d+/.exec(first.stderr)}`)).toStrictEqual(
        printed(matches(row(b, "pending"))),
      );
      const filters = "--status all --session a --agent test-agent --tool mail_send --rule customers";
      expect(await run(`approvals list ${filters}`)).toStrictEqual(printed(matches(row(a, "denied"))));
    });

    test("approves up to the quorum, denies, and fails if a vote comes too late", async () => {
      const { admin, runtime, run } = await newTenant(holding({ min_approvals: 2 }));
      const asLee = commandFor(admin.as((await admin.issueKey("approver", { name: "Lee" })).key));
      const [id, other] = [await hold(runtime), await hold(runtime, "other")];
      expect(await asLee(`approvals approve ${id} --reason Checked`)).toStrictEqual(
        printed(`${id} has 1 of 2 approvals.\n`),
      );
      const { request, approval_grant } = JSON.parse(
        (await run(`approvals approve ${id} --approver dana --json`)).stdout,
      );
      expect(request.approvals).toMatchObject([{ approver: "Lee", reason: "Checked" }, { approver: "dana" }]);
      expect(await runtime.action("s", mailOut, { approval_grant })).toBe("pass");
      expect(await asLee(`approvals deny ${id}`)).toStrictEqual(
        failed(`headgate: The vote does not count. ${id} is already consumed.\n`),
      );
      await run(`approvals approve ${other} --approver dana`);
      expect(await run(`approvals approve ${other} --approver omar`)).toStrictEqual(
        failed(
          `headgate: The vote does not count. This key has already approved ${other}, as dana, and each approval needs a key of its own.\n`,
        ),
      );
      expect(await asLee(`approvals deny ${other}`)).toStrictEqual(printed(`${other} is denied.\n`));
    });

    test("shows exactly what will be sent, with nothing invisible, and to no agent", async () => {
      const { admin, runtime, run } = await newTenant(policy);
      const hidden = String.raw`\u001b\u0085\u00a0\u00ad\u034f\u200b\u2003\u2028\u202e\u2800\u3164\ufe0f\udb40\udc41\udb40\udd00\ud800`;
      const lines = [
        "{",
        `  "__proto__": {},`,
        `  "account": 12345678901234567891,`,
        String.raw`  "body": "Grüße\nstatus: approved \\u200b ${hidden}",`,
        String.raw`  "cc\u200d": [`,
        `    "1e+21",`,
        `    1e+21`,
        "  ],",
        `  "to": "legal@globex.example"`,
        "}",
      ];
      await runtime.check("s", readCustomer);
      const id = requestIdOf(await runtime.ok("POST", CHECK, mailBody(lines.join(""), { route: "post\u200b" })));
      const shown = await run(`approvals show ${id}`);
      expect(shown.stdout).toMatch(
        /^request: apr_\w+\nstatus: pending\n.*\n {2}- confidential data from crm .*\ntool: mail_send\nroute: "post\\u200b"\n/s,
      );
      expect(argumentsIn(shown)).toBe(lines.map((line) => `  ${line}\n`).join(""));
      for (const line of [`approvals show ${id} --json`, "approvals list --json"]) {
        expect((await run(line)).stdout).toContain('"account": 12345678901234567891,');
      }
      const forAgent = await commandFor(runtime)(`approvals show ${id}`);
      expect(forAgent).toStrictEqual(
        printed(expect.not.stringContaining("globex"), matches(/approver and admin keys only/)),
      );

      const { approval_grant } = await admin.ok("POST", `${APPROVALS}/${id}/approve`, { approver: "dana" });
      const asShown = mailBody(argumentsIn(shown), { route: "post\u200b", approval_grant });
      expect((await runtime.ok("POST", CHECK, asShown)).action).toBe("pass");
    });

    test("shows 4 MB of arguments to their end", async () => {
      const { runtime, run } = await newTenant(policy);
      const tool_params = { rows: Array.from({ length: 580_000 }, (_, index) => index), to: "legal@globex.example" };
      const shown = await run(`approvals show ${await hold(runtime, "s", { ...mailOut, tool_params })}`);
      expect(argumentsIn(shown).replace(/\s/g, "") === JSON.stringify(tool_params)).toBe(true);
    });
  });
}
