import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { mailIn, policy } from "../../support/story.ts";
import { approve, hold } from "../support/approvals.ts";
import { CAP, KEYS, MIB, OUTPUT } from "../support/http.ts";
import { tokenHeader } from "../support/identities.ts";
import { beginUpload } from "../support/uploads.ts";

/** The server's "100 Continue" tells the test that the request has reached it. */
const ASK_FIRST = { expect: "100-continue" };

export function describeUploads(newTenant) {
  async function expectTenantWorks({ admin, runtime }) {
    expect(await runtime.action("other", mailIn)).toBe("pass");
    expect((await runtime.output("other", " ".repeat(MIB))).allowed).toBe(true);
    expect((await approve(admin, await hold(runtime))).status).toBe("approved");
    await admin.savePolicy({ ...policy, description: "saved meanwhile" });
  }

  describe("uploads that stall", () => {
    test("take no room for the bytes that they only announce", async () => {
      const tenant = await newTenant(policy);
      const uploads = Array.from({ length: 4 }, () => beginUpload(tenant.runtime, OUTPUT, 32 * MIB, ASK_FIRST));
      await Promise.all(uploads.map(({ sending }) => once(sending, "continue")));
      await tenant.admin.ok("GET", KEYS);
      await expectTenantWorks(tenant);
    });

    test("after 31 MiB fill only their own key's share", async () => {
      const tenant = await newTenant(policy);
      const hog = tenant.admin.as((await tenant.admin.issueKey("runtime")).key);
      const uploads = Array.from({ length: 4 }, () => beginUpload(hog, OUTPUT, 32 * MIB));
      const start = Buffer.alloc(31 * MIB, " ");
      await Promise.all(uploads.map(({ write }) => write(start)));
      await expectTenantWorks(tenant);
      await expect.poll(() => uploads.filter(({ status }) => status === 429).length).toBeGreaterThanOrEqual(2);
    });

    test("are ended when their key is revoked, and so are those of its agent tokens", async () => {
      const { admin } = await newTenant();
      const { key, key_id } = await admin.issueKey("harness");
      const token = await tokenHeader(admin.as(key));
      const uploads = [
        beginUpload(admin.as(key), OUTPUT, 32 * MIB, ASK_FIRST),
        beginUpload(admin.as(undefined), `${CAP}/mint`, MIB, { ...token, ...ASK_FIRST }),
      ];
      await Promise.all(uploads.map(({ sending }) => once(sending, "continue")));
      await admin.ok("GET", KEYS);
      await admin.ok("DELETE", `${KEYS}/${key_id}`);
      const answers = await Promise.all(uploads.map(({ answered }) => answered));
      expect(answers.map(({ statusCode, headers }) => [statusCode, headers.connection])).toStrictEqual([
        [401, "close"],
        [401, "close"],
      ]);
    });
  });
}
