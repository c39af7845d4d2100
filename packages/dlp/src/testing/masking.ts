/** Helpers for the tests of masking. */

import { expect } from "vitest";
import { PLACEHOLDER } from "../detect/placeholder.ts";
import { maskFindings } from "../masking/findings.ts";
import { foldLookAlikes } from "../read/unicode.ts";
import { scan } from "../scan.ts";

export const BUILT_IN_TAGS = ["PII", "SSN", "credit_card", "secret"];

/** Masks a value as a tool would return it, and gives it back as a value. */
export async function masked(value: unknown, tags = BUILT_IN_TAGS): Promise<unknown> {
  return JSON.parse((await maskFindings(JSON.stringify(value), tags, [])).json);
}

/** Checks that masking counts each tag of an output, leaves it clean, and leaves no piece of `values` in it. */
export async function expectMasked(value: unknown, values: readonly string[], pieceChars = 5): Promise<void> {
  const json = JSON.stringify(value);
  const result = await maskFindings(json, BUILT_IN_TAGS, []);
  expect(Object.keys(result.counts).sort()).toStrictEqual(await scan(json, []));
  expect(await scan(JSON.stringify(JSON.parse(result.json)), []), result.json).toStrictEqual([]);
  const left = foldLookAlikes(result.json).replaceAll(PLACEHOLDER, "\n");
  const pieces = values.flatMap((text) =>
    Array.from({ length: Math.max(1, text.length - pieceChars + 1) }, (_, start) =>
      text.slice(start, start + pieceChars),
    ),
  );
  expect(
    pieces.filter((piece) => left.includes(piece)),
    result.json,
  ).toStrictEqual([]);
}
