import { appendAt } from "@headgate/log";
import { expect, test } from "vitest";
import { Progress } from "../feed/progress.ts";
import { codecs, DECISIONS, decisionOf, openTestPartition } from "../testing/partition.ts";
import { SigningKey } from "./key.ts";
import { Signer } from "./signer.ts";
import { verifyStep } from "./verify.ts";

const CHECKPOINTS = { topic: "audit-checkpoints", partition: 0 };
const { signal } = new AbortController();

function startSigner(fixture) {
  return fixture.claim((context) => {
    const signer = new Signer(context, new SigningKey(fixture.keyring));
    const latest = (tenant) => signer.reply(tenant).then(({ checkpoint }) => checkpoint && { ...checkpoint });
    const untilSigned = async (tenant: string, sequence: number) => {
      await expect.poll(async () => (await latest(tenant))?.sequence, { timeout: 20_000, interval: 5 }).toBe(sequence);
      return latest(tenant);
    };
    return { jobs: signer.jobs(), latest, untilSigned };
  });
}

/** With no time for a step, each takes one record. */
async function verified(fixture, tenant: string, stepMs?: number) {
  const { publicKey } = new SigningKey(fixture.keyring);
  const progress = new Progress(fixture, 0);
  await progress.load(signal);
  for (let [cursor, steps] = [null, 1]; ; steps++) {
    const step = await verifyStep({ ...fixture, progress, signal }, publicKey, tenant, { cursor, pin: null }, stepMs);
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
  const fixture = openTestPartition();
  const first = await startSigner(fixture);
  await fixture.decide("acme", 2);
  await fixture.decide("globex", 1);
  expect(await first.untilSigned("acme", 2)).toMatchObject({ afterSequence: 0, isCatchUp: false, offset: 1 });
  await first.untilSigned("globex", 1);
  await first.stop();
  await fixture.decide("acme", 2);

  const second = await startSigner(fixture);

  expect(await second.untilSigned("acme", 4)).toMatchObject({ afterSequence: 2, isCatchUp: true });
  await fixture.decide("acme", 1);
  expect(await second.untilSigned("acme", 5)).toMatchObject({ afterSequence: 4, isCatchUp: false });
  await second.stop();
  expect((await fixture.log.bounds(CHECKPOINTS)).end).toBe(4);
});

test("a signer that cannot read its checkpoints tries again, and fails no other work", async () => {
  const fixture = openTestPartition();
  await fixture.decide("acme", 2);
  const bounds = fixture.log.bounds.bind(fixture.log);
  const failures = [new Error("no leader")];
  fixture.log.bounds = (of) =>
    of.topic === "audit-checkpoints" && failures.length > 0 ? Promise.reject(failures.pop()) : bounds(of);
  const { stop } = await startSigner(fixture);
  await expect.poll(async () => (await bounds(CHECKPOINTS)).end, { timeout: 20_000 }).toBe(1);
  expect(failures).toStrictEqual([]);
  await stop();
});

test("a signer that stops signs what it has seen", async () => {
  const fixture = openTestPartition();
  fixture.settings.signingIntervalMs = 3_600_000;
  const { stop, feed } = await startSigner(fixture);
  await fixture.decide("acme", 2);
  await feed.next(0, signal);
  await new Promise(setImmediate);
  await stop();
  expect((await verified(fixture, "acme")).signed.sequence).toBe(2);
});

test("a broken chain stays unsigned through a restart and a forged checkpoint, until retention takes the break", async () => {
  const fixture = openTestPartition();
  let signer = await startSigner(fixture);
  await fixture.decide("acme", 2);
  const genuine = await signer.untilSigned("acme", 2);
  fixture.heads.set("acme", { sequence: 3, previousHash: Buffer.alloc(32, 1) });
  await fixture.decide("acme", 2);
  const forged = { ...genuine, sequence: 4, offset: 3, hash: fixture.heads.get("acme").previousHash };
  await fixture.log.append(CHECKPOINTS, [{ key: "acme/0", value: codecs["audit-checkpoints"].encode(forged) }]);

  for (const round of [1, 2]) {
    await fixture.decide("acme");
    await fixture.decide("globex");
    await signer.untilSigned("globex", round);
    expect(await signer.latest("acme")).toStrictEqual(genuine);
    await signer.stop();
    if (round === 2) fixture.retainFrom(4);
    signer = await startSigner(fixture);
  }

  await fixture.decide("acme");
  expect(await signer.untilSigned("acme", 7)).toMatchObject({ afterSequence: 2, isCatchUp: true });
});

test("a checkpoint that could not be stored is written later, and is a backlog meanwhile", async () => {
  const fixture = openTestPartition();
  const { untilSigned } = await startSigner(fixture);
  const append = fixture.log.append.bind(fixture.log);
  fixture.log.append = (to, records) => (to.topic === "decisions" ? append(to, records) : Promise.reject(new Error()));
  await fixture.decide("acme", 2);
  await expect.poll(() => fixture.metrics.registry.metrics()).toContain('decisions{reader="audit-signer"} 2');
  fixture.log.append = append;
  expect(await untilSigned("acme", 2)).toMatchObject({ afterSequence: 0 });
});

test("a tenant's latest checkpoint is found behind thousands of other records", async () => {
  const fixture = openTestPartition();
  const first = await startSigner(fixture);
  await fixture.decide("acme");
  const checkpoint = await first.untilSigned("acme", 1);
  await first.stop();
  await fixture.log.append(CHECKPOINTS, Array(9000).fill({ key: "globex/0", value: Buffer.from("x") }));
  const { latest } = await startSigner(fixture);
  expect([await latest("acme"), await latest("globex")]).toStrictEqual([checkpoint, undefined]);
});

test("a verification in steps of one record ends as one in a single step does", async () => {
  const fixture = openTestPartition();
  const { untilSigned, stop } = await startSigner(fixture);
  for (const sequence of [4, 8, 12]) {
    await fixture.decide("acme", 4);
    await fixture.decide("acme-2", 3);
    await untilSigned("acme", sequence);
  }
  await stop();
  await fixture.decide("acme", 2);
  const same = async (expected) => {
    const [whole, stepped] = [await verified(fixture, "acme", 1e6), await verified(fixture, "acme", 0)];
    expect(whole).toMatchObject({ ...expected, steps: 1 });
    expect(stepped).toStrictEqual({ ...whole, steps: stepped.steps });
    expect(stepped.steps).toBeGreaterThan(14);
  };
  await same({ faults: [], signed: { sequence: 12 }, firstUnsigned: { sequence: 13 }, last: { sequence: 14 } });

  // The audit index would show it as the tenant's, whatever its key.
  const value = codecs.decisions.encode(decisionOf("acme", 15, fixture.heads.get("acme").previousHash));
  await appendAt(fixture.log, DECISIONS, 23, [{ key: "other/0", value }]);
  await same({ faults: [{ fault: "changed", sequence: 15, offset: 23 }] });
});
