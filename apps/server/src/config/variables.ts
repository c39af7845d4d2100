/** Schemas for the kinds of value that environment variables have. */

import { z } from "zod";

export const integer = (min: number, max: number) =>
  z.coerce.number("must be a number").int("must be a whole number").min(min).max(max);
export const commaList = z.string().transform((list) => list.split(",").map((item) => item.trim()));
export const oneOf = <const Word extends string>(words: readonly Word[]) =>
  z.string().toLowerCase().pipe(z.enum(words));
export const onOrOff = oneOf(["on", "1", "true", "yes", "off", "0", "false", "no"]).transform(
  (given) => !["off", "0", "false", "no"].includes(given),
);
export const httpUrl = z.url({ protocol: /^https?$/, error: "must be an http:// or https:// URL" });
