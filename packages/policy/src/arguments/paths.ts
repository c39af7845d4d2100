/**
 * The one walker of paths such as `recipients.*.email`, for conditions, stores, trusted fields and references. A number
 * is a position in a list, `*` is any item or member, and `**` is any depth. Any other step leads through a list to
 * each of its items.
 */

import { isJsonList, type Json, LAYERS_MAX, mayHoldJson } from "./json.ts";
import { foldName } from "./names.ts";

/** A value that the walk has reached. */
export type Match = {
  readonly value: Json;
  /** The list or object that it is in, and its position or name there. */
  readonly parent: Match | null;
  readonly name: string | number;
  /** The nearest key above the value, as the path spells it. */
  readonly key: string;
  /** How many of the path's steps led to it. */
  readonly stepCount: number;
  /** True if only a lenient server would find it there. */
  readonly mayBeMissed: boolean;
  /** True if the walk passed through a list that the path does not mention. */
  readonly isInUnnamedList: boolean;
  /** The number of strings of JSON that it is nested in. */
  readonly layers: number;
};

/** The JSON in a string, or null. With `hasHiddenValues`, it repeats a key. */
export type Unpacked = { readonly json: Json; readonly hasHiddenValues: boolean };

type WalkOptions = {
  /** Reads as tool servers may: keys in any spelling or joined by dots, and one object in place of a list's item 0. */
  readonly isLenient?: boolean;
  /** Lets the path lead into the JSON in a string. */
  readonly unpack?: (text: string) => Unpacked;
  /** Finds the items of a list at the path's end in place of the list, and also each scalar that ends the path early. */
  readonly findsScalars?: boolean;
};

/**
 * Finds the values at a path, from the document's last to its first. With `hasHiddenValues`, a server may find others.
 * The walk has its own stack, since arguments may be nested very deeply.
 */
export function walkPath(
  root: Json,
  steps: readonly string[],
  { isLenient = false, unpack, findsScalars = false }: WalkOptions = {},
): { readonly matches: readonly Match[]; readonly hasHiddenValues: boolean } {
  const matches: Match[] = [];
  let hasHiddenValues = false;
  const pending: Match[] = [{ ...START, value: root }];
  // After `**`, a list and each of its items lead to the same members, so each is visited once for each step.
  const visited: Set<Json>[] = [];
  const foldedSteps = isLenient ? steps.map(foldName) : steps;

  function enterList(list: readonly Json[], at: Match, step: string | undefined): void {
    if (step !== undefined && /^\d+$/.test(step)) {
      pending.push(childOf(at, Number(step), list[Number(step)], at.key, 1));
      return;
    }
    const from = step === "*" || step === "**" ? at : { ...at, isInUnnamedList: true };
    for (const [index, item] of list.entries()) {
      const mayLeadOn = typeof item === "object" || (unpack && typeof item === "string" && mayHoldJson(item));
      if (step === "*" || findsScalars || mayLeadOn)
        pending.push(childOf(from, index, item, at.key, step === "*" ? 1 : 0));
    }
  }

  function enterObject(object: Readonly<Record<string, Json>>, at: Match, step: string): void {
    if (step === "*" || step === "**") {
      for (const name of Object.keys(object)) pending.push(childOf(at, name, object[name], name, step === "*" ? 1 : 0));
    } else if (!isLenient) {
      if (Object.hasOwn(object, step)) pending.push(childOf(at, step, object[step], step, 1));
    } else {
      const { stepCount } = at;
      if (step === "0" && stepCount + 1 < steps.length)
        pending.push({ ...at, stepCount: stepCount + 1, mayBeMissed: true });
      const names = Object.keys(object).filter((name) => name === step || spellsSteps(name, foldedSteps, stepCount));
      // Given two spellings, a server may take either one, even if that one is null or empty.
      const from = names.length === 1 && names[0] === step ? at : { ...at, mayBeMissed: true };
      for (const name of names) {
        const count = name === step ? 1 : name.split(".").length;
        pending.push(childOf(from, name, object[name], steps[stepCount + count - 1] ?? step, count));
      }
    }
  }

  for (let at = pending.pop(); at; at = pending.pop()) {
    const { value, stepCount, layers } = at;
    const step = steps[stepCount];
    if (value === null) continue;
    if (typeof value === "object" && step !== undefined) {
      visited[stepCount] ??= new Set();
      if (visited[stepCount].has(value)) continue;
      visited[stepCount].add(value);
    }
    if (step === "**") pending.push({ ...at, stepCount: stepCount + 1 });
    if (isJsonList(value) && (step !== undefined || findsScalars)) enterList(value, at, step);
    else if (step === undefined || (findsScalars && typeof value !== "object")) matches.push(at);
    else if (typeof value === "object" && !isJsonList(value)) enterObject(value, at, step);
    else if (unpack && typeof value === "string" && mayHoldJson(value)) {
      const inner = unpack(value);
      hasHiddenValues ||= inner.hasHiddenValues || (inner.json !== null && layers === LAYERS_MAX);
      if (layers < LAYERS_MAX) pending.push({ ...at, value: inner.json, mayBeMissed: true, layers: layers + 1 });
    }
  }
  return { matches, hasHiddenValues };
}

const START: Match = {
  value: null,
  parent: null,
  name: "",
  key: "",
  stepCount: 0,
  mayBeMissed: false,
  isInUnnamedList: false,
  layers: 0,
};

function childOf(
  parent: Match,
  name: string | number,
  value: Json | undefined,
  key: string,
  stepsTaken: number,
): Match {
  const { stepCount, mayBeMissed, isInUnnamedList, layers } = parent;
  return {
    value: value ?? null,
    parent,
    name,
    key,
    stepCount: stepCount + stepsTaken,
    mayBeMissed,
    isInUnnamedList,
    layers,
  };
}

/** Whether a key spells the step at `start` or, if it has dots, as many steps from there. */
function spellsSteps(name: string, foldedSteps: readonly string[], start: number): boolean {
  if (!name.includes(".")) return foldName(name) === foldedSteps[start];
  const parts = name.split(".", foldedSteps.length - start + 1);
  return parts.every((part, index) => ["*", foldName(part)].some((form) => form === foldedSteps[start + index]));
}
