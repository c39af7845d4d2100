import { appendAt } from "@headgate/log";
import { expect, test } from "vitest";
import { Progress } from "../progress.ts";
import { codecs, DECISIONS, decisionOf, openWorld } from "../store/testing/desk.ts";
import { SigningKey } from "./key.ts";
import { Signer } from "./signer.ts";
import { verifyStep } from "./verify.ts";

const CHECKPOINTS = { topic: "audit-checkpoints", partition: 0 };
const { signal } = new AbortController();

function startSigner(world) {
  return world.hold((desk) => {
    const signer = new Signer(desk, new SigningKey(world.keyring));
    const latest = (tenant) => signer.reply(tenant).then(({ checkpoint }) => checkpoint && { ...checkpoint });
    const untilSigned = async (tenant: string, sequence: number) => {
      await expect.poll(async () => (await latest(tenant))?.sequence, { timeout: 20_000, interval: 5 }).toBe(sequence);
      return latest(tenant);
    };
    return { jobs: signer.jobs(), latest, untilSigned };
  });
}

/** With no time for a step, each takes one record. */
async function verified(world, tenant: string, stepMs?: number) {
  const { publicKey } = new SigningKey(world.keyring);
  const progress = new Progress(world, 0);
  await progress.load(signal);
  for (let [cursor, steps] = [null, 1]; ; steps++) {
    const step = await verifyStep({ ...world, progress, signal }, publicKey, tenant, { cursor, pin: null }, stepMs);
    if (step.kind !== "ChainStepped") return { ...step.report, steps };
    cursor = step.cursor;
  }
}

test("the key of a keyring never changes, as auditors have pinned it", () => {
  const { publicKey } = new SigningKey({ digestKey: "A".repeat(43) });
  expect(publicKey.bytes.toString("hex")).toMatchInlineSnapshot(
    `"99f4add28448fa824a73fc301d8398fd3f05baef9567dcc2c6d30d18f569b81b"`,
  );
});

test("only new decisions are signed, each checkpoint goes on from the last, and a backlog is marked", async () => {
  const world = openWorld();
  const first = await startSigner(world);
  await world.decide("acme", 2);
  await world.decide("globex", 1);
  expect(await first.untilSigned("acme", 2)).toMatchObject({ afterSequence: 0, isCatchUp: false, offset: 1 });
  await first.untilSigned("globex", 1);
  await first.stop();
  await world.decide("acme", 2);

  const second = await startSigner(world);

  expect(await second.untilSigned("acme", 4)).toMatchObject({ afterSequence: 2, isCatchUp: true });
  await world.decide("acme", 1);
  expect(await second.untilSigned("acme", 5)).toMatchObject({ afterSequence: 4, isCatchUp: false });
  await second.stop();
  expect((await world.log.bounds(CHECKPOINTS)).end).toBe(4);
});

test("a signer that cannot read its checkpoints tries again, and fails no other work", async () => {
  const world = openWorld();
  await world.decide("acme", 2);
  const bounds = world.log.bounds.bind(world.log);
  const failures = [new Error("no leader")];
  world.log.bounds = (of) =>
    of.topic === "audit-checkpoints" && failures.length > 0 ? Promise.reject(failures.pop()) : bounds(of);
  const { stop } = await startSigner(world);
  await expect.poll(async () => (await bounds(CHECKPOINTS)).end, { timeout: 20_000 }).toBe(1);
  expect(failures).toStrictEqual([]);
  await stop();
});

test("a signer that stops signs what it has seen", async () => {
  const world = openWorld();
  world.settings.signingIntervalMs = 3_600_000;
  const { stop, feed } = await startSigner(world);
  await world.decide("acme", 2);
  await feed.next(0, signal);
  await new Promise(setImmediate);
  await stop();
  expect((await verified(world, "acme")).signed.sequence).toBe(2);
});

test("a broken chain stays unsigned through a restart and a forged checkpoint, until retention takes the break", async () => {
  const world = openWorld();
  let signer = await startSigner(world);
  await world.decide("acme", 2);
  const genuine = await signer.untilSigned("acme", 2);
  world.heads.set("acme", { sequence: 3, previousHash: Buffer.alloc(32, 1) });
  await world.decide("acme", 2);
  const forged = { ...genuine, sequence: 4, offset: 3, hash: world.heads.get("acme").previousHash };
  await world.log.append(CHECKPOINTS, [{ key: "acme/0", value: codecs["audit-checkpoints"].encode(forged) }]);

  for (const round of [1, 2]) {
    await world.decide("acme");
    await world.decide("globex");
    await signer.untilSigned("globex", round);
    expect(await signer.latest("acme")).toStrictEqual(genuine);
    await signer.stop();
    if (round === 2) world.retainFrom(4);
    signer = await startSigner(world);
  }

  await world.decide("acme");
  expect(await signer.untilSigned("acme", 7)).toMatchObject({ afterSequence: 2, isCatchUp: true });
});

test("a checkpoint that could not be stored is written later, and is a backlog meanwhile", async () => {
  const world = openWorld();
  const { untilSigned } = await startSigner(world);
  const append = world.log.append.bind(world.log);
  world.log.append = (to, records) => (to.topic === "decisions" ? append(to, records) : Promise.reject(new Error()));
  await world.decide("acme", 2);
  await expect.poll(() => world.metrics.registry.metrics()).toContain('decisions{reader="audit-signer"} 2');
  world.log.append = append;
  expect(await untilSigned("acme", 2)).toMatchObject({ afterSequence: 0 });
});

test("a tenant's latest checkpoint is found behind thousands of other records", async () => {
  const world = openWorld();
  const first = await startSigner(world);
  await world.decide("acme");
  const checkpoint = await first.untilSigned("acme", 1);
  await first.stop();
  await world.log.append(CHECKPOINTS, Array(9000).fill({ key: "globex/0", value: Buffer.from("x") }));
  const { latest } = await startSigner(world);
  expect([await latest("acme"), await latest("globex")]).toStrictEqual([checkpoint, undefined]);
});

test("a verification in steps of one record ends as one in a single step does", async () => {
  const world = openWorld();
  const { untilSigned, stop } = await startSigner(world);
  for (const sequence of [4, 8, 12]) {
    await world.decide("acme", 4);
    await world.decide("acme-2", 3);
    await untilSigned("acme", sequence);
  }
  await stop();
  await world.decide("acme", 2);
  const same = async (expected) => {
    const [whole, stepped] = [await verified(world, "acme", 1e6), await verified(world, "acme", 0)];
    expect(whole).toMatchObject({ ...expected, steps: 1 });
    expect(stepped).toStrictEqual({ ...whole, steps: stepped.steps });
    expect(stepped.steps).toBeGreaterThan(14);
  };
  await same({ faults: [], signed: { sequence: 12 }, firstUnsigned: { sequence: 13 }, last: { sequence: 14 } });

  // The view would show it as the tenant's, whatever its key.
  const value = codecs.decisions.encode(decisionOf("acme", 15, world.heads.get("acme").previousHash));
  await appendAt(world.log, DECISIONS, 23, [{ key: "other/0", value }]);
  await same({ faults: [{ fault: "changed", sequence: 15, offset: 23 }] });
});
