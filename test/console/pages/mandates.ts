import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { agentAt, startRun, startUpstreamHost, withUpstream } from "../../e2e/support/gateway.ts";
import { AUDIT, MANDATES } from "../../e2e/support/http.ts";
import { AGENT } from "../../support/client.ts";
import { accessFaults, button, choose, field, link, MARKUP, press, region, type } from "../support/browser.ts";
import { caseFromPayments, operations, operationsPolicy } from "../support/operations.ts";

const short = ({ runId }) => runId.slice(0, 8);
const runLink = (page, run) => link(region(page, "Runs"), `${AGENT} ${short(run)}`);
const callsIn = (page) => region(page, "Receipts").getByRole("link").allTextContents();

export function describeMandates({ newTenant, open }) {
  describe("mandates", () => {
    let host: Awaited<ReturnType<typeof startUpstreamHost>>;
    beforeAll(async () => {
      host = await startUpstreamHost();
    });
    afterAll(() => host.close());
    const newGateway = async () => withUpstream(await newTenant(operationsPolicy), host.serve(operations));

    test("a revoked run and its delegate are refused at the gateway, and the rest once the mandate is", async () => {
      const { admin, upstream, newRun } = await newGateway();
      const run = await newRun({ purposeId: MARKUP });
      const [child, other] = [await run.delegate(), await startRun(admin, `${MANDATES}/${run.mandateId}/runs`)];
      const agents = await Promise.all([run, child, other].map((each) => each.connect()));
      const outcomes = () => Promise.all(agents.map((agent) => agent.outcome("notes_read")));
      const [allowed] = await outcomes();

      const page = await open(admin, "/mandates");
      await press(link(page, MARKUP));
      await press(runLink(page, run));
      await press(button(page, "Revoke run"));
      const dialog = page.getByRole("dialog");
      const ending = () => dialog.getByRole("listitem").allTextContents();
      expect(await ending()).toStrictEqual([run, child].map((each) => `${AGENT} ${short(each)}`));
      expect(await accessFaults(page)).toStrictEqual([]);
      await type(field(dialog, "Reason"), "It went astray");
      await press(button(dialog, "Revoke run"));
      await page.getByText("2 runs ended.").waitFor();
      expect(await outcomes()).toStrictEqual(["RUN_INACTIVE", "RUN_INACTIVE", allowed]);
      expect(upstream.calls).toHaveLength(4);
      const [entry] = (await admin.ok("GET", AUDIT)).entries;
      expect(entry).toMatchObject({ action: "run.revoke", target: run.runId, detail: "It went astray" });

      await press(button(page, "Revoke mandate"));
      expect(await ending()).toStrictEqual([`${AGENT} ${short(other)}`]);
      await type(field(dialog, "Reason"), MARKUP);
      await press(button(dialog, "Revoke mandate"));
      await page.getByText("The mandate is revoked. 1 run ended.").waitFor();
      expect(await agents[2].outcome("notes_read")).toBe("RUN_INACTIVE");
      expect((await admin.ok("GET", `${MANDATES}/${run.mandateId}`)).mandate.revocationReason).toBe(MARKUP);
      await expect.poll(() => region(page, "Runs").getByText("Revoked").count()).toBe(3);
    });

    test("a denial shows its ancestry from another page and another run, and its run can be retried", async () => {
      const { admin, newRun } = await newGateway();
      const run = await newRun();
      const child = await run.delegate();
      const [agent, helper] = await Promise.all([run.connect(), child.connect()]);
      const found = await caseFromPayments(agent);
      await Promise.all(Array.from({ length: 24 }, () => agent.use(MARKUP)));
      await helper.use("crm.resolve_customer", found);
      await admin.ok("POST", `${child.at}/finish`, { status: "FAILED" });

      const page = await open(admin, `/mandates/${run.mandateId}`);
      await expect.poll(() => callsIn(page)).toStrictEqual(["crm.resolve_customer", ...Array(24).fill(MARKUP)]);
      expect(await accessFaults(page)).toStrictEqual([]);
      await press(link(page, "crm.resolve_customer"));
      const steps = page.getByRole("list", { name: "Reference ancestry" }).getByRole("listitem");
      await expect
        .poll(() => steps.allTextContents())
        .toStrictEqual([
          expect.stringMatching(`^payments.list_failuresAllowed.*${short(run)}`),
          expect.stringMatching(`^cases.lookup_subjectAllowed.*step 1.*${short(run)}`),
          expect.stringMatching(`^crm.resolve_customerDenied.*step 2.*${short(child)}.*not traced to a person`),
        ]);
      expect(await accessFaults(page)).toStrictEqual([]);
      await page.keyboard.press("Escape");
      await press(button(page, "Next"));
      await expect.poll(() => callsIn(page)).toStrictEqual(["cases.lookup_subject", "payments.list_failures"]);
      await press(field(page, "Denied or held only"), "Space");
      await expect.poll(() => callsIn(page)).toStrictEqual(["crm.resolve_customer"]);

      await press(runLink(page, child));
      await press(button(page, "Retry"));
      await press(button(page.getByRole("dialog"), "Retry"));
      const retried = await agentAt(admin, await page.getByText(/^mfr1_/).textContent());
      expect(await retried.outcome("crm.resolve_customer", found)).toBe("FLOW_DENIED");
      const [latest] = (await admin.ok("GET", `${MANDATES}/${run.mandateId}/runs`)).runs;
      expect(latest).toMatchObject({ retryOfRunId: child.runId, parentRunId: run.runId });
    });

    test("one is issued and started, and its page follows the calls by itself", async () => {
      const { admin } = await newGateway();
      const page = await open(admin, "/mandates");
      await press(button(page, "Issue a mandate"));
      await choose(field(page, "Agent"), AGENT);
      await type(field(page, "Purpose"), "brief");
      await type(field(page, "Tool"), "notes_*");
      await type(field(page, "Route"), "tools");
      await press(button(page, "Add a budget"));
      await page.keyboard.insertText("1");
      expect(await accessFaults(page)).toStrictEqual([]);
      await press(button(page, "Issue"));
      await press(button(page, "Start a run"));
      await press(button(page, "Start"));
      const agent = await agentAt(admin, await page.getByText(/^mfr1_/).textContent());
      await press(button(page, "I have copied it"));
      await agent.use("notes_read");
      expect([await agent.outcome("notes_read"), await agent.outcome("mail_send")]).toStrictEqual([
        "BUDGET_EXHAUSTED",
        "SCOPE_DENIED",
      ]);
      const [mandate] = (await admin.ok("GET", MANDATES)).mandates;
      expect(mandate.grantedPermissions).toStrictEqual([
        { tool: "notes_*", route: "tools", action: "*", resourceKind: "*" },
      ]);
      expect(Date.parse(mandate.expiresAt) - Date.parse(mandate.issuedAt)).toBe(86_400_000);
      await expect.poll(() => callsIn(page)).toStrictEqual(["mail_send", "notes_read", "notes_read"]);
      await region(page, "Budgets").getByText("1 of 1").waitFor();
    });
  });
}
