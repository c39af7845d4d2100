/** Parses numeric options. */

import { InvalidArgumentError } from "@commander-js/extra-typings";

/**
 * Makes a parser of whole numbers. `Number` alone would turn a typo into a JSON null, which the server takes for its
 * default.
 */
export function wholeNumber(what: string): (text: string) => number {
  return (text) => {
    if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
    throw new InvalidArgumentError(`${what} is a whole number, from 1.`);
  };
}
