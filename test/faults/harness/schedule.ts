import fc from "fast-check";
import { brokerFaults } from "./broker-faults.ts";
import { serviceFaults, sideFaults } from "./service-faults.ts";
import type { Fault } from "./stage.ts";
import { stateFaults } from "./state-faults.ts";

export const FAULTS: Record<string, Fault> = { ...brokerFaults, ...serviceFaults, ...stateFaults, ...sideFaults };

/** The faults of one round strike together. */
export type Round = string[];

const SIDES = Object.keys(sideFaults);
const SHORT = [
  "kill-leader",
  "zombie",
  "kill-both-deciders",
  "rebalance",
  "compact",
  "old-snapshot",
  "partition-front",
];
/** These take about as long as a killed service needs to get its partitions back. */
const COMPANIONS = ["kill-leader", "kill-controller", "zombie", "kill-decider", "kill-both-deciders"];

function shuffled<Item>(items: Item[], seed: number): Item[] {
  return fc.sample(fc.shuffledSubarray(items, { minLength: items.length }), { seed, numRuns: 1 })[0];
}

/** A full run has every fault alone, and some again while the smaller services are killed beside them. */
export function scheduleFor(seed: number, isShort: boolean): Round[] {
  const sides = shuffled(SIDES, seed);
  if (isShort) return shuffled(SHORT, seed).map((name) => (name === "kill-both-deciders" ? [name, ...sides] : [name]));
  const pairs = shuffled(COMPANIONS, seed).map((name, index) => [name, sides[index % sides.length]]);
  return shuffled([...Object.keys(FAULTS).map((name) => [name]), ...pairs], seed);
}

/** Rounds with commas between, and a plus between the faults of one round. */
export function parseSchedule(text: string): Round[] {
  const rounds = text
    .split(",")
    .filter(Boolean)
    .map((round) => round.split("+"));
  const unknown = rounds.flat().find((name) => !Object.hasOwn(FAULTS, name));
  if (unknown !== undefined) throw new Error(`"${unknown}" is no fault. These are: ${Object.keys(FAULTS).join(", ")}`);
  return rounds;
}
