import { InvalidArgumentError } from "@commander-js/extra-typings";

/** A parser for an argument. `Number` alone would turn a typing error into a null, which a server takes for its default. */
export function wholeNumber(what: string): (text: string) => number {
  return (text) => {
    if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
    throw new InvalidArgumentError(`${what} is a whole number, from 1.`);
  };
}
