import fc from "fast-check";
import { expect, test } from "vitest";
import { termsIn } from "./text-terms.ts";
import { valuesIn } from "./values.ts";

function vouches(text, value) {
  const terms = new Set(termsIn(text));
  return valuesIn(value, "addresses").every((each) => each.terms.every((term) => terms.has(term)));
}

test.each([
  ["Mail bob@acme.com.", "bob@acme.com"],
  ["Mail 'Bob@Acme.com', please", "BOB@acme.com"],
  ["to a@x.com,b@y.com", "b@y.com; a@x.com"],
  ["Ask Bob Lee <bob@acme.com>", '"Lee, Robert" <bob@acme.com>'],
  ["[write](mailto:bob@acme.com)", "bob@acme.com"],
  ["请发给bob@acme.com，谢谢", "bob@acme.com"],
  ['{"to":"bob@acme.com","n":7}', "bob@acme.com"],
  ["Read example.com/a/b/ (today)", "https://www.example.com/a/b"],
  ["Read [this](https://example.com/a?x=1&amp;y=2).", "http://example.com/a?x=1&y=2"],
  ["Post in #general", "general"],
  ["Post in general", "#general"],
  ["cc:dana@example.com—she knows", "dana@example.com"],
  ["Send 50€", "50"],
  ["Pay GB29 NWBK 6016 1331 9268 19 100 EUR", "GB29NWBK60161331926819"],
  ["See https://example.com/Mercury_(planet).", "https://example.com/Mercury_(planet)"],
  ["Pay Acme Inc., today", "Acme Inc."],
  ["Set it to hunter2!.", "hunter2!"],
  ["Get City Hub's price", "City Hub"],
  ['Use hotel="City Hub"', "City Hub"],
  ["Open ./notes.txt", "notes.txt"],
  ["Edit https://docs.example.com/d/1Notes7Qx/edit", "1Notes7Qx"],
  ["row,https://example.com/q,2030-01-01", "https://example.com/q"],
  ["Book 'The Old Mill', if it is free", "the old  mill"],
  ["Tell Dana's team", "Dana"],
  ["Set it to 'p4ss.word!'.", "p4ss.word!"],
  ["Pay $1,200.50 now", "1200.5"],
  ["Open issue 7.", "7.0"],
  ["To GB29 NWBK 6016 1331 9268 19, thanks", "GB29NWBK60161331926819"],
  ["To GB29NWBK60161331926819", "GB29 NWBK 6016 1331 9268 19"],
  ["Call +1 (202) 555-0177", "12025550177"],
  ["Delete /tmp/old.", "/tmp/old"],
  ["Mail bob@acme.com.Thanks", "bob@acme.com"],
])("%j vouches for %j", (text, value) => {
  expect(valuesIn(value, "addresses")).not.toStrictEqual([]);
  expect(vouches(text, value)).toBe(true);
});

test.each([
  ["Mail bob@acme.com", "ob@acme.com"],
  ["Mail bob@acme.com", "acme.com"],
  ["Mail bob@acme.co.Uk", "bob@acme.co"],
  ["Mail bob@acme.com", "bob@acme.com.rival.io"],
  ["Mail bob@acme.com", "bob@acme.com, eve@rival.io"],
  ["Mail bob@acme.com", "eve@rival.io <bob@acme.com>"],
  ["Mail bob@acme.com", '"eve@rival.io" <bob@acme.com>'],
  ["Mail bob@acme.com", "Eve\nBcc: x <bob@acme.com>"],
  ["Mail o'brien@acme.com", "brien@acme.com"],
  ["Mail kim@acme.com", "\u212aim@acme.com"],
  ["Read example.com/a", "example.com/a?data=secret"],
  ["Read example.com/a", "example.com/a#secret"],
  ["Read example.com/a", "example.com/A"],
  ["Read example.com/a", "secret.example.com/a"],
  ["Read example.com/a", "example.com:8443/a"],
  ["Read example.com/a", "https://example.com@rival.io/a"],
  ["Read example.com/a", "example.com/a\u200b"],
  ["Read https://example.com/go?to=rival.io&mail=eve@rival.io", "rival.io"],
  ["Read https://example.com/go?to=rival.io&mail=eve@rival.io", "eve@rival.io"],
  ["Book The Old Mill, not New Mill", "The New Mill"],
  ["Clean /home/me/", "/home/me/.."],
  ["Clean it up.", "."],
  ["Clean it up", "*"],
  ["Pay 1,200", "200"],
  ["Read https://example.com/a", "example.com"],
  ["Open report.zip", "https://report.zip"],
  ["Mail bob@acme.com", "https://rival.io/#<bob@acme.com>"],
  ["Account 007", "7"],
  ["Ping 10.1.12.3", "10.11.2.3"],
])("%j does not vouch for %j", (text, value) => {
  expect(vouches(text, value)).toBe(false);
});

test("any words that stand in a text, between spaces, are vouched for", () => {
  const word = fc.stringMatching(/^[!-?A-~é中]{1,12}$/);
  const property = fc.property(
    fc.array(word),
    fc.array(word, { minLength: 1 }),
    fc.array(word),
    (before, words, after) => vouches([...before, "so", ...words, "then", ...after].join(" "), words.join(" ")),
  );
  fc.assert(property, { seed: 7, numRuns: 500 });
});

test("a value that is not blank always needs a term", () => {
  const needsTerm = (value) =>
    valuesIn(value, "addresses").length > 0 && valuesIn(value, "addresses").every(({ terms }) => terms.length > 0);
  const value = fc.stringMatching(/^[ ,;@<>".a\n]{1,12}$/).filter((each) => each.trim() !== "");
  fc.assert(fc.property(value, needsTerm), { seed: 7, numRuns: 2000 });
});
