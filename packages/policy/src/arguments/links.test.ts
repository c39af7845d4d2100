import { expect, test } from "vitest";
import { linksIn } from "./links.ts";

test.each([
  ["See https://example.com/a?b=1.", ["https://example.com/a?b=1"]],
  ["![x](https://example.com/a.png),[y](http://example.net)", ["https://example.com/a.png", "http://example.net"]],
  ["[x](https://example.com/(a)secret)", ["https://example.com/(a)secret"]],
  ["[x]: https://example.com/a", ["https://example.com/a"]],
  ["<https://example.com/a|a label>", ["https://example.com/a"]],
  ['<img src="https://example.com/a">', ["https://example.com/a"]],
  ['<img src="//example.com/a">', ["example.com/a"]],
  ["https://example.com/a'secret", ["https://example.com/a'secret"]],
  ["note:https://example.com", ["https://example.com"]],
  ["https://example.com/go?to=https://example.net", ["https://example.com/go?to=https://example.net"]],
  ["Try www.example.com, or c2VjcmV0.example.xyz!", ["www.example.com", "c2VjcmV0.example.xyz"]],
  ["at 203.0.113.5:8080/x", ["203.0.113.5:8080/x"]],
  ["example.sh/install and www.example.md", ["example.sh/install", "www.example.md"]],
  ["Ask bob.name@example.com about notes.md, src/main.rs:12, user.name and v1.2.3, e.g. today", []],
  ["Use https:// in front", []],
])("the links in %j", (text, links) => {
  expect(linksIn(text)).toStrictEqual(links);
});
