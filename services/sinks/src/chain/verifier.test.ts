import { hash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { initialState, Verifier } from "./verifier.ts";

const ZERO = "0".repeat(64);
const digest = ({ sequence, previousHash, body }) => hash("sha256", `${sequence} ${previousHash} ${body}`);
/** Other tenants' records lie between. */
const offsetOf = (sequence: number) => 3 * sequence;

function chained(records, previousHash = ZERO) {
  return records.map((record) => {
    const linked = { ...record, previousHash };
    previousHash = digest(linked);
    return linked;
  });
}

/** `records[n]` has the sequence n + 1. */
function history(length: number, signed: number[]) {
  const records = chained(
    Array.from({ length }, (_, at) => ({ sequence: at + 1, offset: offsetOf(at + 1), atMs: at, body: "" })),
  );
  const checkpoints = signed.map((sequence, at) => {
    const basis = { signedAtMs: sequence, afterSequence: signed[at - 1] ?? 0, isCatchUp: false };
    return { sequence, offset: offsetOf(sequence), hash: digest(records[sequence - 1]), ...basis };
  });
  return { records, checkpoints };
}

/** The state goes through JSON after each record, as it may between steps. */
function verify({ records, checkpoints }, options = {}) {
  let verifier = new Verifier(
    initialState({ decisionsStart: 0, checkpointsStart: 0, lateMs: 99, pin: null, ...options }),
  );
  const checkpointRecords = checkpoints.map((checkpoint, offset) => ({ offset, checkpoint }));
  const chainRecords = records.map((record) => {
    const hashAfter = (previousHash) => digest({ ...record, previousHash });
    return { kind: "link", ...record, hash: digest(record), hashAfter };
  });
  while (verifier.wantsDecision) {
    if (checkpointRecords.length > 0 && verifier.wantsCheckpoint) verifier.takeCheckpoint(checkpointRecords.shift());
    else if (chainRecords.length > 0) verifier.takeDecision(chainRecords.shift());
    else if (checkpointRecords.length > 0) verifier.takeRemainingCheckpoint(checkpointRecords.shift());
    else break;
    verifier = new Verifier(JSON.parse(JSON.stringify(verifier.state)));
  }
  return verifier.finish();
}

const faultsOf = (...args) => verify(...args).faults.map((each) => [each.fault, each.sequence, each.lastSequence]);

/** A history that is signed to its end, and two of its sequences, `at` the lower. */
const stories = fc.integer({ min: 4, max: 24 }).chain((length) => {
  const sequence = fc.integer({ min: 1, max: length });
  const pair = fc.uniqueArray(sequence, { minLength: 2, maxLength: 2 });
  return fc.tuple(fc.array(sequence, { maxLength: 5 }), pair).map(([some, pair]) => {
    const signed = [...new Set([...some, length])].sort((a, b) => a - b);
    return { ...history(length, signed), length, signed, at: Math.min(...pair), later: Math.max(...pair) };
  });
});
const forAll = (check) => fc.assert(fc.property(fc.noBias(stories), check), { seed: 6, numRuns: 300 });
const altered = (story, sequence, changes) => ({
  ...story,
  records: story.records.with(sequence - 1, { ...story.records[sequence - 1], ...changes }),
});
const inPlace = (records) => records.map((record, at) => ({ ...record, offset: offsetOf(at + 1) }));

test("an untouched history is intact, wherever retention has cut either topic", () => {
  forAll(({ records, checkpoints, length, at, later }) => {
    const checkpointsStart = later % (checkpoints.length + 1);
    const kept = { records: records.slice(at - 1), checkpoints: checkpoints.slice(checkpointsStart) };
    expect(verify(kept, { decisionsStart: offsetOf(at), checkpointsStart, pin: checkpoints.at(-1) })).toMatchObject({
      faults: [],
      first: { sequence: at },
      last: { sequence: length },
      pin: "held",
    });
  });
});

test("a change to any part of a decision names that decision", () => {
  forAll((story) => {
    const { at, length, later } = story;
    const changes = [{ body: "x" }, { previousHash: "f".repeat(64) }, { kind: "unreadable" }, { sequence: length + 9 }];
    for (const change of changes) expect(faultsOf(altered(story, at, change))).toStrictEqual([["changed", at, at]]);
    for (const change of changes.slice(1))
      expect(faultsOf(altered(story, later, change))).toStrictEqual([["changed", later, later]]);
  });
});

test("a change that was rehashed is named as the range between two checkpoints", () => {
  forAll((story) => {
    const { records, signed, later } = story;
    const rest = chained(altered(story, later, { body: "x" }).records.slice(later - 1), digest(records[later - 2]));
    const range = [(signed.findLast((each) => each < later) ?? 0) + 1, signed.find((each) => each >= later)];
    expect(faultsOf({ ...story, records: [...records.slice(0, later - 1), ...rest] })).toStrictEqual([
      ["changed", ...range],
    ]);
  });
});

test("decisions that were taken out are missing, at the start, in the middle or at the end", () => {
  forAll((story) => {
    const { records, at, later, length } = story;
    const without = (from, to) => faultsOf({ ...story, records: records.toSpliced(from - 1, to - from + 1) });
    expect(without(at, at)).toStrictEqual([["missing", at, at]]);
    expect(without(at, later)).toStrictEqual([["missing", at, later]]);
    expect(without(at, length)).toStrictEqual([["missing", at, length]]);
  });
});

test("decisions that were swapped or moved are reordered", () => {
  forAll((story) => {
    const { records, at, later } = story;
    const [a, b] = [records[at - 1], records[later - 1]];
    const orders = [
      records.with(at - 1, b).with(later - 1, a),
      records.toSpliced(at - 1, 1).toSpliced(later - 1, 0, a),
      records.toSpliced(later - 1, 1).toSpliced(at - 1, 0, b),
      records.toSpliced(later, 0, a),
    ];
    for (const order of orders)
      expect(faultsOf({ ...story, records: inPlace(order) })).toStrictEqual([["reordered", at, at]]);
  });
});

test("a start that is missing is not put down to retention, if a checkpoint lies past where the log begins", () => {
  const { records, checkpoints } = history(9, [4, 9]);
  const cut = { records: records.slice(5), checkpoints };
  expect(faultsOf(cut, { decisionsStart: offsetOf(4) })).toStrictEqual([["missing", 4, 5]]);
  expect(faultsOf(cut, { decisionsStart: offsetOf(4) + 1 })).toStrictEqual([]);
});

test("a start that is too recent for retention to have taken it is missing, even if no checkpoint is left", () => {
  const { records } = history(9, []);
  const options = { decisionsStart: offsetOf(6), checkpointsStart: 2 };
  const faultsWith = (kept, sequence) =>
    faultsOf({ records: kept, checkpoints: [] }, { ...options, recent: { sequence, atMs: 0 } });
  expect(faultsWith(records.slice(5), 6)).toStrictEqual([]);
  expect(faultsWith(records.slice(5), 2)).toStrictEqual([["missing", 2, 5]]);
  expect(faultsWith([], 2)).toStrictEqual([["missing", 2, 2]]);
});

test("a kept checkpoint catches a cut that took the log's own, and cannot vouch for what retention took", () => {
  const { records, checkpoints } = history(9, [4, 9]);
  const cut = { records: records.slice(0, 6), checkpoints: checkpoints.slice(0, 1) };
  expect(verify(cut)).toMatchObject({ faults: [], signed: { sequence: 4 }, firstUnsigned: { sequence: 5 } });
  expect(faultsOf(cut, { pin: checkpoints[1] })).toStrictEqual([["missing", 7, 9]]);
  expect(verify({ records: [], checkpoints }, { decisionsStart: 99, pin: checkpoints[1] }).pin).toBe("expired");
});

test("a forged or removed checkpoint is reported, and an old signer's late or repeated one is not", () => {
  const { records, checkpoints } = history(9, [3, 6, 9]);
  const [a, b, c] = checkpoints;
  expect(faultsOf({ records, checkpoints: [a, null, c] })).toStrictEqual([["forged_checkpoint", null, null]]);
  expect(faultsOf({ records, checkpoints: [a, b, c, null] })).toStrictEqual([["forged_checkpoint", null, null]]);
  expect(faultsOf({ records, checkpoints: [a, c] })).toStrictEqual([["missing_checkpoint", 6, 6]]);
  expect(faultsOf({ records, checkpoints: [a, b, a, b, c, c] })).toStrictEqual([]);
});

test("decisions are signed late if the signer says so or the clock does, and at the bound none is left out", () => {
  const lateOf = (given) => verify(given).late.map(({ first, lastSequence }) => [first.sequence, lastSequence]);
  const { records, checkpoints } = history(9, [3, 6, 9]);
  const [a, b, c] = checkpoints;
  expect(lateOf({ records, checkpoints: [{ ...a, isCatchUp: true }, b, { ...c, signedAtMs: 500 }] })).toStrictEqual([
    [1, 3],
    [7, 9],
  ]);
  const each = Array.from({ length: 30 }, (_, at) => at + 1);
  const long = history(30, each);
  const late = lateOf({
    ...long,
    checkpoints: long.checkpoints.map((checkpoint) => ({ ...checkpoint, isCatchUp: true })),
  });
  expect([late.length, late.at(-1)]).toStrictEqual([20, [20, 30]]);
});

test("a past that was deleted and written again further on is not put down to retention", () => {
  const { records, checkpoints } = history(9, [4, 9]);
  const forged = chained(records.map((record) => ({ ...record, offset: record.offset + 100, body: "x" })));
  expect(faultsOf({ records: forged, checkpoints }, { decisionsStart: 100 })).toStrictEqual([["reordered", 1, 1]]);
  const kept = { decisionsStart: 100, pin: checkpoints[0] };
  expect(faultsOf({ records: forged, checkpoints: [] }, kept)).toStrictEqual([["reordered", 1, 1]]);
});

test("decisions that have outlived their checkpoint were not signed late", () => {
  const { records, checkpoints } = history(9, [4, 9]);
  const options = { decisionsStart: offsetOf(2), checkpointsStart: 1, lateMs: 5 };
  expect(verify({ records: records.slice(1), checkpoints: checkpoints.slice(1) }, options)).toMatchObject({
    faults: [],
    late: [],
  });
});
