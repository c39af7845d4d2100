import { createHash } from "node:crypto";
import { scan } from "../scan.ts";

export const tagsOf = (value: unknown) => scan(JSON.stringify(value), []);
export const base64 = (text: string) => Buffer.from(text).toString("base64");

/** The same random-looking letters and digits for the same seed, so that no file holds a credential. */
export function generated(length: number, seed = 0): string {
  const bytes = createHash("shake256", { outputLength: length * 2 })
    .update(`${seed}`)
    .digest("base64");
  return bytes.replace(/\W/g, "").slice(0, length);
}
