import { eventually } from "@headgate/log/testing";
import { describe, expect, test } from "vitest";
import { gate } from "../../support/cluster.ts";
import { mailOut, policy, publish, readContract, readCustomer, textWithSsn } from "../../support/story.ts";
import { approve, hold } from "../support/approvals.ts";
import { AUDIT, refusal, SINKS } from "../support/http.ts";

const CALLS = { kinds: ["call"] };
const SIEM = `${SINKS}/siem`;

export function describeSinks(newTenant, receiversOf) {
  /** A tenant whose sink `siem` leads to a receiver of its own. */
  async function withSink(fields = {}, answer = undefined) {
    const [tenant, receiver] = [await newTenant(policy), receiversOf().add(answer)];
    await tenant.admin.ok("PUT", SIEM, { settings: receiver.settings, ...fields });
    const delivery = async () => (await tenant.admin.ok("GET", SIEM)).sink.delivery;
    return { ...tenant, receiver, delivery };
  }

  describe("a sink", () => {
    test("gets every call, output, approval and admin action from its making on, and no other tenant's", async () => {
      const [{ id, admin, runtime, receiver }, other] = await Promise.all([withSink(), newTenant(policy)]);
      await other.runtime.check("s", readContract);
      await runtime.check("s", readContract);
      await runtime.check("s", publish);
      await runtime.output("s", textWithSsn);
      const approval_request_id = await hold(runtime, "held");
      await approve(admin, approval_request_id);
      await runtime.check("held", mailOut, { approval_request_id });
      await runtime.send("DELETE", SIEM);

      await eventually(receiver.brief).toStrictEqual([
        ...["admin sink.create", "call allow", "call block", "output tagged"],
        ...["call allow", "call require_approval", "approval requested", "approval approved"],
        ...["call allow", "approval consumed", expect.stringMatching(/^admin /)],
      ]);
      expect(new Set(receiver.events.map(({ tenant_id }) => tenant_id))).toStrictEqual(new Set([id]));
      expect(receiver.events.filter(({ kind, refused }) => kind === "admin" && refused)).toHaveLength(1);
    });

    test("gets only what its filter passes, and the filter can change with no secret given", async () => {
      const { admin, runtime, receiver } = await withSink({ filter: { actions: ["block"] } });
      for (const call of [readContract, publish]) await runtime.check("s", call);
      await eventually(receiver.brief).toStrictEqual(["call block"]);

      await admin.ok("PATCH", SIEM, { filter: { tools: ["crm_*"] } });
      for (const call of [publish, readCustomer]) await runtime.check("s", call);
      await eventually(() => new Set(receiver.events.map(({ tool }) => tool))).toContain(readCustomer.tool_name);
      expect(receiver.brief()).toStrictEqual(["call block", "call allow"]);
    });

    test("with `since` starts in the history, under the ids that the events always have", async () => {
      const { admin, runtime, receiver } = await withSink({ filter: CALLS });
      for (const call of [readContract, publish]) await runtime.check("s", call);
      const late = receiversOf().add();
      await admin.ok("PUT", `${SINKS}/late`, { settings: late.settings, filter: CALLS, since: 0 });

      for (const each of [receiver, late]) await eventually(each.brief).toStrictEqual(["call allow", "call block"]);
      expect(new Set(late.events)).toStrictEqual(new Set(receiver.events));
    });

    test("that is down delays no other and no call, says why, and catches up", async () => {
      const { admin, runtime, receiver, delivery } = await withSink({ filter: CALLS }, () => [503, "back soon"]);
      const sound = receiversOf().add();
      await admin.ok("PUT", `${SINKS}/sound`, { settings: sound.settings, filter: CALLS });
      await runtime.check("s", readContract);
      expect(await runtime.action("s", publish)).toBe("block");

      await eventually(sound.brief).toStrictEqual(["call allow", "call block"]);
      await eventually(delivery).toStrictEqual({
        status: "failing",
        error: expect.stringMatching(/503.*back soon/),
        pending_since: Math.min(...sound.events.map(({ at }) => at)),
        delivered_at: null,
        dead_letters: 0,
      });
      receiver.answer = () => undefined;
      await eventually(receiver.brief).toStrictEqual(["call allow", "call block"]);
      await eventually(delivery).toMatchObject({ status: "ok", error: null, pending_since: null });
    });

    test("keeps what is refused as dead letters, which can be sent again or discarded", async () => {
      const fussy = ({ action }) => (action === "block" ? [422, "no blocks here"] : undefined);
      const { admin, runtime, receiver, delivery } = await withSink({ filter: CALLS }, fussy);
      for (const call of [readContract, publish, publish, publish, readCustomer]) await runtime.check("s", call);
      await eventually(receiver.brief).toStrictEqual(["call allow", "call allow"]);
      await eventually(delivery).toMatchObject({ status: "ok", dead_letters: 3 });

      const { dead_letters, total } = await admin.ok("GET", `${SIEM}/dead-letters?skip=1&limit=1`);
      expect([total, dead_letters]).toMatchObject([
        3,
        [{ event: { action: "block" }, reason: expect.stringContaining("no blocks here") }],
      ]);
      const event_ids = [dead_letters[0].event.id, "unknown"];
      expect(await admin.ok("POST", `${SIEM}/dead-letters/discard`, { event_ids })).toStrictEqual({ count: 1 });
      receiver.answer = () => undefined;
      expect(await admin.ok("POST", `${SIEM}/dead-letters/resend`, {})).toStrictEqual({ count: 2 });

      await eventually(delivery).toMatchObject({ dead_letters: 0 });
      expect(receiver.brief()).toStrictEqual(["call allow", "call block", "call block", "call allow"]);
      expect(receiver.events.map(({ id }) => id)).not.toContain(event_ids[0]);
      const actions = (await admin.ok("GET", `${AUDIT}?limit=2`)).entries.map(({ action }) => action);
      expect(actions).toStrictEqual(["sink.resend", "sink.discard"]);
    });

    test("that is disabled keeps its place, and one that is made again under the same id does not", async () => {
      const { admin, runtime, receiver, delivery } = await withSink({ filter: CALLS, enabled: false });
      await runtime.check("s", readContract);
      expect([(await delivery()).status, receiver.tries]).toStrictEqual(["disabled", []]);
      expect(await refusal(admin.send("POST", `${SIEM}/dead-letters/resend`, {}))).toBe("409 Sink 'siem' is disabled");
      await admin.ok("PATCH", SIEM, { enabled: true });
      await eventually(receiver.brief).toStrictEqual(["call allow"]);

      await admin.ok("DELETE", SIEM);
      expect(await admin.ok("GET", SINKS)).toMatchObject({ sinks: [] });
      await runtime.check("s", publish);
      await admin.ok("PUT", SIEM, { settings: receiver.settings, filter: CALLS });
      await runtime.check("s", readCustomer);
      await eventually(receiver.brief).toStrictEqual(["call allow", "call allow"]);
    });

    test("gets all that came before its removal, the removal too, and nothing after", async () => {
      const { admin, runtime, receiver } = await withSink();
      const witness = receiversOf().add();
      await admin.ok("PUT", `${SINKS}/witness`, { settings: witness.settings, filter: { actions: ["block"] } });
      await runtime.check("s", readContract);
      await admin.ok("DELETE", SIEM);
      await runtime.check("s", publish);

      await eventually(witness.brief).toStrictEqual(["call block"]);
      await eventually(receiver.brief).toStrictEqual([
        "admin sink.create",
        "admin sink.create",
        "call allow",
        "admin sink.remove",
      ]);
    });

    test("goes on sending dead letters again under new settings, but for one that is discarded meanwhile", async () => {
      const { admin, runtime, receiver, delivery } = await withSink({ filter: CALLS }, () => [422, "no"]);
      for (const call of [readContract, publish]) await runtime.check("s", call);
      await eventually(delivery).toMatchObject({ dead_letters: 2 });
      receiver.answer = () => [401, "wrong token"];
      await admin.ok("POST", `${SIEM}/dead-letters/resend`, {});
      await eventually(delivery).toMatchObject({ status: "failing" });
      const { dead_letters } = await admin.ok("GET", `${SIEM}/dead-letters`);
      expect(dead_letters.map(({ resending }) => resending)).toStrictEqual([true, true]);

      await admin.ok("POST", `${SIEM}/dead-letters/discard`, { event_ids: [dead_letters[0].event.id] });
      const mended = receiversOf().add();
      await admin.ok("PUT", SIEM, { settings: mended.settings, filter: CALLS });

      await eventually(delivery).toMatchObject({ status: "ok", dead_letters: 0 });
      expect(mended.events).toStrictEqual([dead_letters[1].event]);
    });

    test("has one test under way at a time", async () => {
      const { opened, open } = gate();
      const { admin, receiver } = await withSink({ filter: CALLS }, () => opened);
      const first = admin.ok("POST", `${SIEM}/test`);
      await eventually(() => receiver.tries).toHaveLength(1);
      expect(await refusal(admin.send("POST", `${SIEM}/test`))).toBe("429 Another test event is under way. Try again.");
      open();
      expect(await first).toMatchObject({ delivered: true });
    });

    test("takes a test event, or says why it does not", async () => {
      const { admin, receiver } = await withSink({ filter: CALLS });
      const answer = await admin.ok("POST", `${SIEM}/test`);
      expect(answer).toStrictEqual({ delivered: true, event_id: receiver.events[0].id, error: null });
      expect(receiver.brief()).toStrictEqual(["test sink.test"]);

      receiver.answer = () => [401, "who are you"];
      const failure = { delivered: false, error: expect.stringMatching(/401.*who are you/) };
      expect(await admin.ok("POST", `${SIEM}/test`)).toMatchObject(failure);
    });

    test("never shows a secret again, and is nothing to another tenant", async () => {
      const { admin, receiver } = await withSink({ enabled: false });
      const { origin } = new URL(receiver.settings.url);
      await admin.ok("PUT", SIEM, { settings: { ...receiver.settings, url: `${origin}/in?key=hush` }, enabled: false });
      await admin.ok("PUT", `${SINKS}/chat`, { settings: { type: "slack", url: `${origin}/T1/hush` }, enabled: false });

      const [chat, siem] = (await admin.ok("GET", SINKS)).sinks;
      expect([chat.settings, chat.filter, siem.settings]).toStrictEqual([
        { type: "slack", url: `${origin}/***` },
        { kinds: ["approval"], actions: ["requested"] },
        { type: "webhook", url: `${origin}/***`, secret: "***", format: "headgate" },
      ]);
      expect((await admin.send("PUT", `${SINKS}/chat`, { settings: chat.settings })).text).toContain("the real value");

      const stranger = (await newTenant()).admin;
      const asked = [
        ["GET", SIEM],
        ["DELETE", SIEM],
        ["POST", `${SIEM}/test`],
        ["GET", `${SIEM}/dead-letters`],
      ];
      for (const [method, path] of asked)
        expect(await refusal(stranger.send(method, path))).toBe("404 Sink 'siem' not found");
    });

    test("cannot be aimed at a host or a file that the operator has not named", async () => {
      const { admin } = await newTenant();
      const { settings } = receiversOf().add();
      const entra = { rule_id: `dcr-${"0".repeat(32)}`, entra_tenant_id: "t", client_id: "c", client_secret: "s" };
      // They are disabled, so nothing would be sent even if one were taken.
      const faults = async (each) => {
        const { status, json } = await admin.send("PUT", SIEM, { settings: each, enabled: false });
        return [status, ...json.detail.map(({ loc, msg }) => `${loc.at(-1)}: ${msg}`)];
      };
      const offLimits = "its host is not in the server's HEADGATE_ALLOWED_HOSTS";
      expect(await faults({ ...settings, url: settings.url.replace("127.0.0.1", "localhost") })).toStrictEqual([
        422,
        `url: ${offLimits}`,
      ]);
      const url = settings.url.replace("http:", "https:");
      expect(await faults({ type: "sentinel", url, ...entra })).toStrictEqual([422, `authority_url: ${offLimits}`]);
      expect(await faults({ type: "file", file: "passwd" })).toStrictEqual([
        422,
        "file: it is not a name in the server's HEADGATE_SINK_FILES",
      ]);
    });

    test("is one of at most 20", async () => {
      const { admin } = await newTenant();
      const body = { settings: receiversOf().add().settings, enabled: false };
      await Promise.all(Array.from({ length: 20 }, (_, index) => admin.ok("PUT", `${SINKS}/${index}`, body)));
      expect(await refusal(admin.send("PUT", SIEM, body))).toBe("409 A tenant may have 20 sinks");
      expect(await admin.ok("PUT", `${SINKS}/0`, body)).toMatchObject({ status: "updated" });
    });
  });
}
