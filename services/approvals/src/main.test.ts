import { setTimeout as sleep } from "node:timers/promises";
import { letFakeTimePass } from "@headgate/clock/testing";
import { newKeyring, Sealer } from "@headgate/sealing";
import { GRANT, paramsHash, verify } from "@headgate/tokens";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { step, World } from "./testing/world.ts";

const NOW_MS = 1_800_000_000_000;
const ARGUMENTS = '{"to":"eve@rival.io"}';

// The log, the decider and the service all read this clock. Their timers stay real.
beforeEach(() => {
  vi.useFakeTimers({ now: NOW_MS, toFake: ["Date"] });
  letFakeTimePass();
});
afterEach(() => vi.useRealTimers());
const setClock = (seconds) => vi.setSystemTime(NOW_MS + seconds * 1000);

async function serving(parts) {
  const world = await World.open();
  world.service = await world.startService(parts);
  return world;
}

/** The same log, whose decisions reach a reader late. */
function lagging(log) {
  const methods = ["partitionCount", "append", "bounds", "join"].map((name) => [name, log[name].bind(log)]);
  async function* read(at, options) {
    for await (const batch of log.read(at, options)) yield at.topic === "decisions" ? await sleep(50, batch) : batch;
  }
  return { ...Object.fromEntries(methods), read };
}

const idsOf = ({ requests }) => requests.map(({ request }) => request.id);
const eventsOf = async (world, kind) =>
  (await world.all("tool-events")).map(({ body }) => body).filter((body) => body.kind === kind);

/** The ids on each page, from the newest. */
async function pagesOf(world, query) {
  const pages = [];
  let before = null;
  do {
    const reply = await world.list({ ...query, before });
    pages.push(idsOf(reply));
    before = reply.next;
  } while (before !== null);
  return pages;
}

describe("a query", () => {
  test("sees every decision made before it, and only its own tenant's", async () => {
    const world = await World.open();
    await world.startService({ log: lagging(world.log) });
    const id = await world.hold();
    expect((await world.show(id)).request.status).toBe("pending");
    await world.decide(step.denied(id));
    expect(idsOf(await world.list({ filter: { status: "denied" } }))).toStrictEqual([id]);
    expect([await world.show(id, {}, "rival"), idsOf(await world.list({}, "rival"))]).toStrictEqual([undefined, []]);
  });

  test("is given a call's arguments and resource only if it asks", async () => {
    const world = await serving();
    const id = await world.hold(step.mail(undefined, step.minting()));
    await world.decide(step.approved(id));
    const contents = (found) => [world.text(found.arguments), world.text(found.resource)];
    for (const withArguments of [true, false]) {
      const expected = withArguments ? [ARGUMENTS, '{"resource":"doc/1"}'] : [null, null];
      expect(contents(await world.show(id, { withArguments, withGrant: true }))).toStrictEqual(expected);
      expect((await world.list({ withArguments })).requests.map(contents)).toStrictEqual([expected]);
    }
  });

  test("pages through every request once, each with its own arguments", async () => {
    const world = await serving();
    const calls = Array.from({ length: 20 }, (_, index) => step.mail(`${index}@rival.io`));
    const ids = (await Promise.all(calls.map((call) => world.hold(call)))).reverse();
    expect(await pagesOf(world, { limit: 10 })).toStrictEqual([ids.slice(0, 10), ids.slice(10)]);
    expect(await pagesOf(world, { limit: 19 })).toStrictEqual([ids.slice(0, 19), ids.slice(19)]);
    const { requests, total } = await world.list({ limit: 11, withArguments: true });
    expect([total, requests.map((found) => world.text(found.arguments))]).toStrictEqual([
      20,
      Array.from({ length: 11 }, (_, index) => `{"to":"${19 - index}@rival.io"}`),
    ]);
  });

  test("has its page end once that holds 4 MiB, and the next page goes on from there", async () => {
    const world = await serving();
    const ids = [];
    for (const mebibytes of [0, 0.1, 4.1, 2.1, 2]) {
      const params = { to: "eve@rival.io", attachment: "x".repeat(mebibytes * 2 ** 20) };
      ids.unshift(await world.hold(step.call("mail_send", { params })));
    }
    expect(await pagesOf(world, { withArguments: true })).toStrictEqual([ids.slice(0, 2), [ids[2]], ids.slice(3)]);
    expect(await pagesOf(world, { withArguments: false })).toStrictEqual([ids]);
  });

  test("is one of many that are answered side by side, with no warning of a leak", async () => {
    const world = await World.open();
    const ids = await Promise.all(Array.from({ length: 40 }, (_, index) => world.hold(step.mail(`${index}@rival.io`))));
    const warn = vi.spyOn(process, "emitWarning");
    const shown = Promise.all(ids.map((id) => world.show(id, { withArguments: true })));
    await world.startService();
    expect((await shown).map(({ request }) => request.id)).toStrictEqual(ids);
    expect(warn.mock.calls).toStrictEqual([]);
  });

  test("that cannot be read is a dead letter, and the next is answered", async () => {
    const world = await serving();
    await world.log.append({ topic: "queries", partition: 0 }, [{ key: "acme/0", value: Buffer.from("nonsense") }]);
    expect(idsOf(await world.list())).toStrictEqual([]);
    const letters = await world.all("dead-letters");
    expect(letters.map(({ topic, value }) => [topic, value.toString()])).toStrictEqual([["queries", "nonsense"]]);
  });

  test("that fails is told so, and the next is answered", async () => {
    const world = await serving({ sealer: new Sealer(newKeyring()) });
    const id = await world.hold();
    await world.decide(step.approved(id));
    const reply = await world.ask({ kind: "ShowRequest", id, withArguments: false, withGrant: true });
    expect([reply.kind, idsOf(await world.list())]).toStrictEqual(["QueryFailed", [id]]);
  });

  test("that waited for the service is answered, unless its asker must have given up", async () => {
    const world = await World.open();
    const query = { kind: "ShowRequest", id: "apr_0", withArguments: false, withGrant: false };
    await world.post(query);
    setClock(1);
    await world.post(query);
    setClock(75);
    const service = await world.startService();
    await world.ask(query);
    await service.stop();
    expect((await world.all("replies")).map(({ cause }) => cause.number)).toStrictEqual([2, 3]);
  });
});

test("a service that starts later has the requests from the snapshot, and those decided since", async () => {
  const world = await World.open();
  const first = await world.hold();
  await world.first("approvals", (entity) => entity.state?.id === first);
  await world.decide(step.approved(first));
  const second = await world.hold();
  await world.startService();
  const { requests } = await world.list({ withArguments: true });
  expect(requests.map((found) => [found.request.id, found.request.status, world.text(found.arguments)])).toStrictEqual([
    [second, "pending", ARGUMENTS],
    [first, "approved", ARGUMENTS],
  ]);
});

describe("a grant", () => {
  async function grantOf(world, id) {
    const token = world.text((await world.show(id, { withGrant: true })).grant);
    const keys = (await eventsOf(world, "SigningKeyPublished")).map(({ key }) => key);
    return token && verify(GRANT, token, async (keyId) => keys.find((key) => key.id === keyId));
  }

  test("names the approved call and its approvers, and is signed by a key that is in the log", async () => {
    const world = await serving();
    const id = await world.hold();
    await world.decide(step.approved(id, "Kim"));
    expect(await grantOf(world, id)).toStrictEqual({
      kind: "valid",
      claims: {
        jti: expect.stringMatching(/^[0-9a-f-]{36}$/),
        request_id: id,
        tenant_id: "acme",
        agent_id: "bot",
        session_id: "s1",
        tool: "mail_send",
        params_hash: paramsHash(ARGUMENTS),
        approvers: ["Kim"],
        exp: NOW_MS / 1000 + 300,
      },
    });
    setClock(3500);
    expect((await grantOf(world, id)).claims.exp).toBe(NOW_MS / 1000 + 3600);
  });

  test("is given for an approved or a spent request, and only to a query that asks for it", async () => {
    const world = await serving();
    const hasGrant = async (id) => (await grantOf(world, id)) !== null;
    const [spent, voided, lapsed] = await Promise.all(
      ["a", "b", "c"].map((to) => world.hold(step.mail(`${to}@rival.io`))),
    );
    expect(await hasGrant(spent)).toBe(false);
    for (const id of [spent, voided, lapsed]) await world.decide(step.approved(id));
    expect((await world.show(spent, { withArguments: true })).grant).toBe(null);
    await world.decide(step.mail("a@rival.io", step.naming(spent)));
    await world.decide(step.denied(voided));
    expect([await hasGrant(spent), await hasGrant(voided), await hasGrant(lapsed)]).toStrictEqual([true, false, true]);
    setClock(3600);
    expect(await hasGrant(lapsed)).toBe(false);
  });

  test("is not waited for beyond 15 seconds, when no decider takes its key", async () => {
    const world = await World.open();
    const id = await world.hold();
    await world.decide(step.approved(id));
    await world.decider.stop();
    vi.useFakeTimers({ now: NOW_MS, toFake: ["Date", "setTimeout", "clearTimeout"] });
    await world.startService();
    const reply = world.ask({ kind: "ShowRequest", id, withArguments: true, withGrant: true });
    // A later query for the same arguments is answered only after this one has begun to wait for the key.
    await world.show(id, { withArguments: true });
    await world.first("tool-events", ({ body }) => body.kind === "SigningKeyPublished");
    vi.advanceTimersByTime(15_000);
    expect((await reply).kind).toBe("QueryFailed");
  });

  test("has its key published before anyone asks, and again at each rotation", async () => {
    const world = await serving({ keyRotationMs: 1000 });
    const isKey = ({ outcome }) => outcome.kind === "SigningKeyAdded";
    const { id } = (await world.first("decisions", isKey)).outcome;
    setClock(1);
    await world.first("decisions", (decision) => isKey(decision) && decision.outcome.id !== id);
    const published = await eventsOf(world, "SigningKeyPublished");
    expect(published.map(({ key }) => key.purpose)).toStrictEqual(["grant", "grant"]);
  });
});

describe("a request that runs out", () => {
  const reported = async (world) => (await eventsOf(world, "RequestOverdue")).map(({ requestId }) => requestId);

  test("is reported, so that the decision stream says so, and is forgotten a week later", async () => {
    const world = await serving();
    const id = await world.hold();
    setClock(1);
    const later = await world.hold(step.mail("bob@rival.io"));
    setClock(3600);
    const { request } = (await world.first("decisions", ({ outcome }) => outcome.kind === "RequestReviewed")).outcome;
    expect([request.id, request.status, await reported(world)]).toStrictEqual([id, "expired", [id]]);
    setClock(3600 + 7 * 86_400);
    await world.first("tool-events", ({ body }) => body.requestId === later);
    expect(idsOf(await world.list())).toStrictEqual([later]);
  });

  test("is reported again only after 30 seconds, while no decider answers", async () => {
    const world = await World.open();
    const ids = [];
    for (const seconds of [0, 29, 30]) {
      setClock(seconds);
      ids.push(await world.hold(step.mail(`${seconds}@rival.io`)));
    }
    await world.decider.stop();
    // Each sweep is known to have run by its report of the request that has just run out.
    for (const [index, seconds] of [0, 29, 30].entries()) {
      setClock(3600 + seconds);
      if (index === 0) await world.startService();
      await world.first("tool-events", ({ body }) => body.requestId === ids[index]);
    }
    expect(await reported(world)).toStrictEqual([ids[0], ids[1], ids[0], ids[2]]);
  });
});
