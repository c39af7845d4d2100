import { describe, expect, test } from "vitest";
import { loadConsole } from "../support/console.ts";

const TYPES = { js: "javascript", css: "text/css", svg: "image/svg+xml", woff2: "font/woff2" };

export function describeConsoleFiles(urlOf) {
  describe("the console's files", () => {
    test("the page needs no key, runs only its own scripts, and has a new nonce each time", async () => {
      const [first, second] = [await fetch(urlOf()), await fetch(`${urlOf()}/?code=a&state=b`)];
      const [nonce, another] = await Promise.all(
        [first, second].map(async (page) => /name="style-nonce" content="([\w+/=]{24})"/.exec(await page.text())[1]),
      );
      expect(nonce).not.toBe(another);
      expect(first.headers.get("content-security-policy").split("; ")).toStrictEqual([
        "default-src 'none'",
        "script-src 'self'",
        `style-src 'self' 'nonce-${nonce}'`,
        ...["img-src 'self'", "font-src 'self'", "connect-src 'self'"],
        ...["base-uri 'none'", "form-action 'none'", "frame-ancestors 'none'"],
        ...["require-trusted-types-for 'script'", "trusted-types 'none'"],
      ]);
      expect(Object.fromEntries(first.headers)).toMatchObject({
        "content-type": "text/html; charset=utf-8",
        "cache-control": "no-store",
        "referrer-policy": "no-referrer",
        "cross-origin-opener-policy": "same-origin",
        "x-content-type-options": "nosniff",
      });
    });

    test("each asset has its type and may be kept, and the scripts come compressed", async () => {
      const [, ...assets] = await loadConsole(urlOf());
      for (const [address, { headers }] of assets) {
        expect(Object.fromEntries(headers), address).toMatchObject({
          "content-type": expect.stringContaining(TYPES[address.split(".").at(-1)]),
          "cache-control": "public, max-age=31536000, immutable",
          "cross-origin-resource-policy": "same-origin",
          "x-content-type-options": "nosniff",
        });
      }
      const [script] = assets.find(([address]) => /index-.*\.js$/.test(address));
      const { headers } = await fetch(script, { method: "HEAD", headers: { "accept-encoding": "gzip, br" } });
      expect([headers.get("content-encoding"), headers.get("vary")]).toStrictEqual([
        expect.stringMatching(/^(br|gzip)$/),
        "accept-encoding",
      ]);
    });

    test("no other file is served, and a miss is not kept", async () => {
      const statuses = { "gone.js": 404, "index.html": 404, "a/b.js": 404, "": 404, ".env": 400, "a%00": 400 };
      const outside = { "..%2Findex.html": 400, "..%2F..%2Fheadgate.js": 400, "..%5Cindex.html": 400 };
      for (const [name, status] of Object.entries({ ...statuses, ...outside })) {
        const answer = await fetch(`${urlOf()}/assets/${name}`);
        expect([answer.status, answer.headers.get("cache-control"), await answer.json()], name).toStrictEqual([
          status,
          null,
          { detail: expect.anything() },
        ]);
      }
    });
  });
}
