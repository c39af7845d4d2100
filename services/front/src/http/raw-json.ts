/** Puts JSON text into a response without parsing it. */

import { randomUUID } from "node:crypto";

/** Valid JSON text that goes into a response as it is, since parsing it would round its long integers. */
export class RawJson {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** Works as JSON.stringify does, but writes each `RawJson` as its text. */
export function stringifyWithRaw(answer: unknown): string {
  const [mark, texts]: [string, string[]] = [randomUUID(), []];
  const json = JSON.stringify(answer, (_key, value) =>
    value instanceof RawJson && texts.push(value.text) ? mark : value,
  );
  return json.split(`"${mark}"`).reduce((whole, rest, index) => whole + texts[index - 1] + rest);
}
