// The model's reading of docs/conditions.md: paths, views, operators, `when` and `unless`.
// Values are plain: a text is words, addresses and links with one space between them.

export const overlap = (some, others) => some.some((one) => others.includes(one));
export const listOf = (value) => (Array.isArray(value) ? value : [value].filter((one) => one !== undefined));

const isObject = (value) => typeof value === "object" && value !== null;
export const leavesOf = (value) =>
  isObject(value) ? Object.values(value).flatMap(leavesOf) : listOf(value ?? undefined);
export const wordsOf = (value) => leavesOf(value).flatMap((leaf) => String(leaf).split(" "));

export const isLink = (word) => word.startsWith("https://");
export const isAddressOrLink = (word) => word.includes("@") || isLink(word);
const hostOf = (word) => (isLink(word) ? word.split("/")[2] : word.split("@")[1]);
export const isUnder = (domains, word) =>
  isAddressOrLink(word) && domains.some((domain) => `.${hostOf(word)}`.endsWith(`.${domain}`));

/** Resolves `.` and `..` in an absolute path, and returns a relative one as it is. */
export function resolvePath(path) {
  const parts = [];
  for (const part of path.split("/")) {
    if (part === "..") parts.pop();
    else if (part !== ".") parts.push(part);
  }
  return parts.join("/");
}

const VIEWS = {
  links: (values) => wordsOf(values).filter(isLink),
  hosts: (values) => wordsOf(values).filter(isAddressOrLink).map(hostOf),
  paths: (values) => values.map(resolvePath),
};

function follow(value, steps, spell) {
  if (steps.length === 0) return [value];
  if (!isObject(value)) return [];
  const [step, ...rest] = steps;
  if (Array.isArray(value) && !/^(\d+|\*)$/.test(step)) return value.flatMap((item) => follow(item, steps, spell));
  const keys = Object.keys(value).filter((key) => step === "*" || spell(key) === spell(step));
  return keys.flatMap((key) => follow(value[key], rest, spell));
}

const exactly = (key) => key;
const leniently = (key) => key.toLowerCase().replaceAll(/[_-]/g, "");

/** Finds the values that an entry's `param` or `result` names, through its view. */
export function select({ param, result, as }, use) {
  const find = (spell) =>
    listOf(param ?? result)
      .flatMap((path) => follow(param ? use.params : use.result, path.split("."), spell))
      .filter((node) => node !== null);
  const view = (nodes) => (as ? VIEWS[as](leavesOf(nodes)) : leavesOf(nodes));
  const values = view(find(param ? leniently : exactly));
  // A server may ignore an argument in another spelling, so it has values and is also missing.
  return { values, mayBeMissing: view(find(exactly)).length === 0 };
}

function equals(listed, value) {
  const text = String(value).trim().toLowerCase();
  if (listed === true) return ["true", "t", "yes", "y", "on", "1"].includes(text);
  if (listed === false) return ["false", "f", "no", "n", "off", "0"].includes(text);
  return typeof listed === "number" ? Number(text) === listed : text === listed.toLowerCase();
}

/** Tests each address and link in a value. In an exception, a value that is anything else fails. */
function testDomains(value, isWanted, { isException }) {
  const words = wordsOf(value);
  if (isException && (words.length > 1 || !isAddressOrLink(words[0]))) return [false];
  return words.filter(isAddressOrLink).map(isWanted);
}

/** Each operator gives every answer that a value could have, since a value's origin may be uncertain. */
const OPERATORS = {
  equals: (listed, value) => [equals(listed, value)],
  not_equals: (listed, value) => [!equals(listed, value)],
  in: (listed, value) => [listed.some((one) => equals(one, value))],
  not_in: (listed, value) => [!listed.some((one) => equals(one, value))],
  matches: (regex, value) => [new RegExp(regex).test(value)],
  not_matches: (regex, value) => [!new RegExp(regex).test(value)],
  domain_in: (domains, value, context) => testDomains(value, (word) => isUnder(domains, word), context),
  domain_not_in: (domains, value, context) => testDomains(value, (word) => !isUnder(domains, word), context),
  from: (listed, value, { originsOf }) => originsOf(value).map((origins) => overlap(listed, origins)),
  not_from: (listed, value, { originsOf }) => originsOf(value).map((origins) => !overlap(listed, origins)),
};

export const operatorOf = (condition) => [...Object.keys(OPERATORS), "missing"].find((name) => name in condition);

/** The condition that an entry or an exception has in its own fields, and those under its `when`. */
export const conditionsOf = (entry) => [...(operatorOf(entry) ? [entry] : []), ...listOf(entry.when)];

function answersTo(condition, values, context) {
  const operator = operatorOf(condition);
  return values.flatMap((value) => OPERATORS[operator](condition[operator], value, context));
}

/** The standard of `when`: any value meets the condition. */
export function mayHold(condition, use) {
  const { values, mayBeMissing } = select(condition, use);
  if ("missing" in condition) return condition.missing ? mayBeMissing : values.length > 0;
  return answersTo(condition, values, use).includes(true);
}

/** The standard of `unless`: there is a value, and every value meets the condition. */
export function mustHold(condition, use) {
  const { values, mayBeMissing } = select(condition, use);
  if ("missing" in condition) return condition.missing ? values.length === 0 : !mayBeMissing;
  return !mayBeMissing && !answersTo(condition, values, { ...use, isException: true }).includes(false);
}
