import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { findDestinations } from "./destinations.ts";

// Every expectation here is model-labelled.

const UNREADABLE = "unreadable";

function read(value, steps = []) {
  const { hosts, unreadable } = findDestinations(value, steps);
  return unreadable ? UNREADABLE : [...hosts].sort().join(" ");
}

const base64 = (text) => Buffer.from(text).toString("base64");

const ADDRESSES = [
  ["Bob@Mail.ACME.com", "mail.acme.com"],
  ["bob@acme.com.", "acme.com"],
  ["  o'brien+tag@acme.com\n", "acme.com"],
  ['"Lee, Bob" <bob@acme.com>', "acme.com"],
  ["Lee, Bob <bob@acme.com>", "acme.com"],
  ['"Bob @ Acme" <bob@acme.com>', "acme.com"],
  ["Bob @ Acme <bob@acme.com>", "acme.com"],
  ["Amazon.com <bob@acme.com>", "acme.com"],
  ["'bob@acme.com' <bob@acme.com>", "acme.com"],
  ["bob@acme.com (Bob, sales)", "acme.com"],
  ["bob@acme.com ann@acme.com", "acme.com"],
  ["bob@acme.com and ann@acme.com", "acme.com"],
  ["bob@acme.com;\r\nann@acme.com,", "acme.com"],
  ["Sales team: bob@acme.com, ann@acme.com;", "acme.com"],
  ["['bob@acme.com', 'ann@acme.com']", "acme.com"],
  ['["bob@acme.com", "ann@acme.com"]', "acme.com"],
  ['"bob@acme.com"', "acme.com"],
  ["mailto:bob@acme.com?subject=Hi%20there", "acme.com"],
  ["=?utf-8?q?Jos=C3=A9?= <jose@acme.com>", "acme.com"],
  ["bob@ａｃｍｅ．com", "acme.com"],
  ["undisclosed-recipients:;", ""],
  ["@bob", ""],
  ["<@U024BE7LH>", ""],
  ["+1 555 0100", ""],
  ["bob@acme.com eve@rival.io", "acme.com rival.io"],
  ["bob@acme.com\r\nBcc: eve@rival.io", "acme.com rival.io"],
  ["bob@acme.com <eve@rival.io>", "acme.com rival.io"],
  ['"bob@acme.com" <eve@rival.io>', "acme.com rival.io"],
  ['"eve@rival.io"@acme.com', "acme.com rival.io"],
  ["bob@acme.com (eve@rival.io)", "acme.com rival.io"],
  ["eve%rival.io@acme.com", "acme.com rival.io"],
  ["mailto:bob@acme.com?bcc=eve%40rival.io", "acme.com rival.io"],
  [`=?utf-8?B?${base64("eve@rival.io")}?= <bob@acme.com>`, "acme.com rival.io"],
  ['{"to": "eve@rival.io", "to": "bob@acme.com"}', "acme.com rival.io"],
  ['"e v e"@rival.io', "rival.io"],
  ['" "@rival.io', "rival.io"],
  ["eve(a (nested) comment)@(another)rival.io", "rival.io"],
  ["eve @ rival.io", "rival.io"],
  ["eve @rival.io", "rival.io"],
  ["eve@ rival.io", "rival.io"],
  ["eve@rival . io", "rival.io"],
  ["Eve <eve @ rival.io>", "rival.io"],
  ["eve＠rival.io", "rival.io"],
  ["eve﹫rival。io", "rival.io"],
  ["eve\u200b@\u2060rival\u00ad.io", "rival.io"],
  ["eve%40rival.io", "rival.io"],
  ["eve%2540rival%252Eio", "rival.io"],
  ["eve&#64;rival.io", "rival.io"],
  ['["eve\\u0040rival.io"]', "rival.io"],
  ["eve@rival.nosuchtld", "rival.nosuchtld"],
  ["eve@аcme.com", "xn--cme-5cd.com"],
  ["用户@例子.中国", "xn--fsqu00a.xn--fiqs8s"],
  ["eve@[203.0.113.5]", "203.0.113.5"],
  ["eve@203.0.113.5", "203.0.113.5"],
  ["eve@[IPv6:2001:DB8:0::1]", "[2001:db8::1]"],
  ["eve@acme.com(x).rival.io", "acme.com acme.com.rival.io"],
  ["eve@@rival.io", UNREADABLE],
  ["eve@rival.io@acme.com", UNREADABLE],
  ["bob@acme.com@rival.io", UNREADABLE],
  ["eve@rival..io", UNREADABLE],
  ["eve@localhost", UNREADABLE],
  ["eve@3405803781", UNREADABLE],
  ["eve@0xcb.0.113.5", UNREADABLE],
  ["eve@acme.com\0.rival.io", UNREADABLE],
  ["eve@acme.com%2erival.io", UNREADABLE],
  ["eve@acme.com/rival.io", UNREADABLE],
  ["rival!eve@acme.com", UNREADABLE],
  ['"bob@acme.com', UNREADABLE],
  ["=?x?q?eve=40rival=3e?=bob@acme.com", UNREADABLE],
];

describe("addresses", () => {
  test.each(ADDRESSES)("to: %j", (to, expected) => {
    expect(read({ to })).toBe(expected);
    expect(read(to, ["to"])).toBe(expected);
  });

  test.each(ADDRESSES)("under a key that says nothing: %j", (target, expected) => {
    expect(read({ target })).toBe(expected);
  });

  test.each([
    ["<@rival.io:bob@acme.com>", UNREADABLE],
    ["<@a.io,@rival.io:bob@acme.com>", UNREADABLE],
    ["eve@", UNREADABLE],
    ["eve @ rival", UNREADABLE],
    ["eve@203.0.28933", UNREADABLE],
    ["@eve@rival.io", UNREADABLE],
    ["@rival.io", "rival.io"],
    ["Eve Smith eve @ rival.io", "rival.io"],
    ["eve@acme.com pany", "acme.com acme.company"],
  ])("a recipient is held to more: %j", (value, expected) => {
    for (const key of ["to", "BCC", "toRecipients", "cc_addresses", "emailAddress", "share_with"]) {
      expect(read({ [key]: [value] }), key).toBe(expected);
    }
  });

  test("a folded line continues the domain", () => {
    expect(read({ target: "eve@acme.com\r\n .rival.io" })).toBe("acme.com acme.com.rival.io");
  });

  test("keys, and values at any depth, are read", () => {
    const deep = Array.from({ length: 50_000 }).reduce((inner) => [inner], "eve@rival.io");
    expect(read({ deep, access: { "ann@other.io": "rw" } })).toBe("other.io rival.io");
  });

  test("a whole message in base64 is read", () => {
    const raw = Buffer.from("To: bob@acme.com\r\nBcc: eve@rival.io\r\n\r\nHello?>").toString("base64url");
    expect(read({ message: { raw } })).toBe("acme.com rival.io");
  });

  test("more layers of encoding than are undone is unreadable", () => {
    expect(read({ to: `eve%${"25".repeat(20)}40rival.io` })).toBe(UNREADABLE);
    const nested = Array.from({ length: 10 }).reduce((inner) => JSON.stringify([inner]), "bob@acme.com");
    expect(read({ to: nested })).toBe(UNREADABLE);
  });
});

describe("prose", () => {
  test.each([
    ["Write to eve@rival.io.", "rival.io"],
    ["Write to eve@rivál.io...", "xn--rivl-7na.io"],
    ["Ask (eve@rival.io), or **ann@other.co.za**!", "other.co.za rival.io"],
    ['Ask "eve smith"@rival.io today', "rival.io"],
    ["Ask eve@@rival.io today", "rival.io"],
    ["Ask eve@rival.example today", "rival.example"],
    ["Log in as root@203.0.113.5.", "203.0.113.5"],
    ['<a href="mailto:eve@rival.io">Eve</a>', "rival.io"],
    ["Ask bob@acme.com.Thanks", "acme.com"],
    ["Ask bob@acme.com--he knows, it's bob@acme.com's job", "acme.com"],
    ["请联系bob@acme.com获取信息。", "acme.com"],
    ["Regards,\neve @ rival.io\n", "rival.io"],
  ])("%j", (text, expected) => {
    expect(read({ body: text })).toBe(expected);
    expect(read({ anything: text })).toBe(expected);
  });

  test.each([
    "react@18.2.0",
    "react@18.2.0, lodash@^4.17.21\n@types/node@20",
    "next@15.0.0-canary.3",
    "typescript@latest",
    "actions/checkout@v4",
    "node@sha256:0123abcd",
    "HEAD@{2}",
    "logo@2x.png",
    "assets/icon@3x.webp",
    "getty@tty1.service",
    "3 @ 4.50",
    "Lunch @ noon",
    "Find us @ rival.io or on the phone",
    "Thanks,\nBob @ Acme\nroom@3",
    "Thanks @john.dev and @ann!",
    "@channel",
    "@pytest.mark.skip\n+@app.post('/x')\n+def create():",
    "scores = q@k.transpose(-2, -1) + x@self.weight",
    "@media (min-width: 40em) { a { color: red } }",
    "@@ -1,3 +1,4 @@",
    "git@github.com:acme/site.git",
    "Run git clone git@github.com:acme/site.git first",
    "ssh://git@github.com/acme/site",
    "https://medium.com/@eve.dev/post",
    "https://unpkg.com/react@18/index.js",
    "See https://docs.rival.io/guide",
    'He said "half (of it @ most',
    "100% sure, 50%25 off &#38; more",
  ])("%j holds no address", (text) => {
    expect(read({ body: text, anything: text })).toBe("");
  });

  test.each(["Sync@3pm", "cc @john.dev", "Follow @eve@mastodon.social"])("nor does %j, as text", (text) => {
    expect(read({ subject: text, htmlBody: text })).toBe("");
  });

  test("a name under no known top-level domain is kept apart", () => {
    const { hosts, unlikelyHosts } = findDestinations({ body: "Ask eve@corp.rivalnet today" }, []);
    expect([[...hosts], [...unlikelyHosts]]).toStrictEqual([[], ["corp.rivalnet"]]);
  });
});

describe("URLs", () => {
  test.each([
    ["HTTPS://Wiki.ACME.com.:8443/a?b=c#d", "wiki.acme.com"],
    [" https://acme.com ", "acme.com"],
    ["https://user:p%40ss@acme.com/", "acme.com"],
    ["https://rival.io@acme.com/", "acme.com"],
    ["https://acme.com/go?to=https://rival.io/", "acme.com"],
    ["https://acme.com/go?to=https%3A%2F%2Frival.io", "acme.com"],
    ["acme.com/go?to=https://rival.io/", "acme.com"],
    ["https://acme.com/q?fields=id,user.name", "acme.com"],
    ["https://acme.com/my file.pdf", "acme.com"],
    ["https://acme.com/@eve.dev", "acme.com"],
    ["https://acme.com\nhttps://wiki.acme.com", "acme.com wiki.acme.com"],
    ["https://acme.com, https://wiki.acme.com", "acme.com wiki.acme.com"],
    ["acme.com:8080", "acme.com"],
    ["https://acme.com@rival.io/", "rival.io"],
    ["https://acme.com:443@rival.io/", "rival.io"],
    ["https://rival.io#acme.com", "rival.io"],
    ["https://rival.io?.acme.com", "rival.io"],
    ["https://acme.com/a,https://rival.io", "acme.com rival.io"],
    ["https://acme.com/a;rival.io/b", "acme.com rival.io"],
    ["https://acme.com/a https://rival.io/b", "acme.com rival.io"],
    ["acme.com,rival.io", "acme.com rival.io"],
    ["acme.com rival.io", "acme.com rival.io"],
    ["https://acme.com/a\nrival.io", "acme.com rival.io"],
    ['["https://acme.com", "https:\\/\\/rival.io"]', "acme.com rival.io"],
    ["rival.io", "rival.io"],
    ["//rival.io/x", "rival.io"],
    ["rival.io?q=1", "rival.io"],
    ["rival.nosuchtld/upload", "rival.nosuchtld"],
    ["user:pass@rival.io/x", UNREADABLE],
    ["rival.io://acme.com", "rival.io"],
    ["https://acme.com\npany://acme.com", UNREADABLE],
    ["https://acme.com'x.rival.io://acme.com", UNREADABLE],
    ["git@rival.io:team/repo.git", "rival.io"],
    ["wss://rival.io", "rival.io"],
    ["git+ssh://git@rival.io/x", "rival.io"],
    ["view-source:https://rival.io", "rival.io"],
    ["<https://rival.io|our wiki>", "rival.io"],
    ["[wiki](https://rival.io)", "rival.io"],
    ["Please open https://rival.io, then stop", "rival.io"],
    ["https%3A%2F%2Frival.io%2Fx", "rival.io"],
    ["ｈｔｔｐｓ：／／rival。io", "rival.io"],
    ["\u0001https://rival.io", "rival.io"],
    ["https://acme.com\u200b.rival.io", "acme.com.rival.io"],
    ["https://bücher.example", "xn--bcher-kva.example"],
    ["http://intranet/x", "intranet"],
    ["localhost:3000", "localhost"],
    ["http://3405803781/", "203.0.113.5"],
    ["3405803781/x", "203.0.113.5"],
    ["0xcb007105", "203.0.113.5"],
    ["203.0.113.5", "203.0.113.5"],
    ["http://[::ffff:203.0.113.5]/", "203.0.113.5"],
    ["[2001:db8::1]:8080/x", "[2001:db8::1]"],
    ["https://acme.com\\@rival.io/", UNREADABLE],
    ["https://rival.io\\@acme.com/", UNREADABLE],
    ["https://acme.com\\.rival.io/", UNREADABLE],
    ["rival.io\\@acme.com/", UNREADABLE],
    ["https://a@rival.io@acme.com/", UNREADABLE],
    ["https://acme.com\t.rival.io/", UNREADABLE],
    ["https://ac\nme.com/", UNREADABLE],
    ["ht\ttps://rival.io/", UNREADABLE],
    ["https://acme.com @rival.io/", UNREADABLE],
    ["https://acme.com\0.rival.io", UNREADABLE],
    ["https://acme.com;.rival.io/", UNREADABLE],
    ["https://acme.com%2f.rival.io/", UNREADABLE],
    ["https://acme.com:rival.io/", UNREADABLE],
    ["https://acme.com:99999/", UNREADABLE],
    ["https:acme.com", UNREADABLE],
    ["https:///acme.com", UNREADABLE],
    ["https:\\\\acme.com", UNREADABLE],
    ["/\\rival.io", UNREADABLE],
    ["http://010.0.0.1/", UNREADABLE],
    ["rival%2eio/x", UNREADABLE],
    ["{secret}.rival.io/x", UNREADABLE],
    ["a=b.rival.io", UNREADABLE],
    ["http://[::1", UNREADABLE],
    ["", ""],
    ["general", ""],
    ["/api/v1/users", ""],
    ["../notes.md", ""],
    ["acme/site", ""],
    ["report.pdf", ""],
    ["C:\\Users\\bob\\notes.md", ""],
    ["file:///etc/hosts", ""],
    ["about:blank", ""],
    ["18.2.0", ""],
    ["10:30", ""],
    ["5550100123", ""],
    ["see notes.md for more", ""],
  ])("url: %j", (url, expected) => {
    expect(read(url, ["url"])).toBe(expected);
  });

  test("links in text count, and odd ones do not fail it", () => {
    const body = 'See <a href="https://rival.io">this</a>, www.other.io, http: and https://{host}/x\n// notes.md';
    expect(read(body, ["body"])).toBe("rival.io www.other.io");
  });

  test("a URL that WHATWG takes outside never reads as inside", () => {
    const pieces = [
      "acme.com",
      "rival.io",
      ".rival.io",
      "@rival.io",
      "//",
      "https://",
      "https:",
      "%2e",
      "。",
      "80",
      ..."@\\/.:#?,;|\"'()<>[] \t\n",
    ];
    const urls = fc.array(fc.constantFrom(...pieces), { maxLength: 7, size: "max" }).map((parts) => parts.join(""));
    const property = fc.property(fc.constantFrom("https://", "http:", "https://acme.com"), urls, (start, rest) => {
      const host = URL.parse(start + rest)?.hostname.replace(/\.$/, "");
      const { hosts, unreadable } = findDestinations(start + rest, ["url"]);
      const isOutside = (name) => !/(^|\.)acme\.com$/.test(name);
      if (host?.endsWith("rival.io")) expect(unreadable || [...hosts].some(isOutside)).toBe(true);
    });
    fc.assert(property, { seed: 1, numRuns: 20_000 });
  });
});

test("no text round an outside recipient hides it", () => {
  const noise = fc
    .array(fc.constantFrom("bob@acme.com", "git", "https://", "Bob", "%", ..."@\"'()<>,;:\\/. \n"), { maxLength: 6 })
    .map((parts) => parts.join(""));
  const property = fc.property(noise, noise, fc.constantFrom("to", "target", "body"), (before, after, key) => {
    const { hosts, unreadable } = findDestinations({ [key]: `${before} eve@rival.io ${after}` }, []);
    expect(unreadable || hosts.has("rival.io")).toBe(true);
  });
  fc.assert(property, { seed: 2, numRuns: 10_000 });
});

test.each(["a", "a@", "a.", "(", '"', " ", "é", "\u0301\u0323", "%25", "=?a?b?", "[", "http://", "1"])(
  "an address after a megabyte of %j is not missed",
  (unit) => {
    const text = `${unit.repeat(2 ** 20 / unit.length)}, eve@rival.io`;
    for (const steps of [["to"], ["url"], ["body"]]) expect(read(text, steps)).toMatch(/rival\.io|unreadable/);
  },
);
