import { describe, expect, test } from "vitest";
import { AGENT } from "../../support/client.ts";
import { bearer, knock } from "../support/gateway.ts";
import { AUDIT, refusal, UPSTREAMS } from "../support/http.ts";

const ROUTE = `${UPSTREAMS}/tools`;
const headers = { Authorization: "Bearer header-secret" };

export function describeUpstreams(newGateway, hostOf, firstAdminOf) {
  describe("an upstream", () => {
    test("is saved, shown without its secrets, hidden from other tenants, and removed", async () => {
      const [{ id, admin, runtime, upstream }, other] = await Promise.all([newGateway(), newGateway()]);
      const path = `${UPSTREAMS}/crm`;
      const saved = await admin.ok("PUT", path, { url: `${upstream.url}?key=query-secret`, headers });
      const shown = {
        route: "crm",
        transport: "http",
        managed_by: "tenant",
        url: `${upstream.url}?***`,
        headers: { Authorization: "***" },
        timeout_seconds: 60,
      };
      expect(saved).toStrictEqual({ status: "created", route: "crm", upstream: shown });
      expect(await admin.ok("GET", path)).toStrictEqual({ route: "crm", upstream: shown });
      expect(await admin.ok("GET", UPSTREAMS)).toMatchObject({ tenant_id: id, upstreams: [shown, { route: "tools" }] });
      expect((await admin.send("GET", AUDIT)).text).not.toContain("-secret");
      expect(await refusal(other.admin.send("GET", path))).toBe("404 Route 'crm' not found");
      expect((await knock(admin, bearer(other.runtime.key), "crm")).status).toBe(404);

      expect(await admin.ok("DELETE", path)).toStrictEqual({ status: "deleted", route: "crm" });
      expect((await admin.send("DELETE", path)).status).toBe(404);
      expect((await knock(admin, bearer(runtime.key), "crm")).status).toBe(404);
    });

    test("gets its own secrets, and nothing of the client's", async () => {
      const { admin, runtime, upstream, byKey, newRun } = await newGateway();
      const { upstream: shown } = await admin.ok("PUT", ROUTE, { url: `${upstream.url}?key=query-secret`, headers });
      expect((await admin.ok("PUT", ROUTE, { ...shown, timeout_seconds: 30 })).status).toBe("updated");
      const run = await newRun();
      const own = { "x-agent-key": AGENT, cookie: "the-client's", "x-api-key": runtime.key };
      for (const agent of [await byKey({ headers: own }), await run.connect({ era: "legacy" })])
        expect(await agent.outcome("notes_read")).toBe("ok");

      const seen = new Set(upstream.requests.map((each) => `${each.url.split("?")[1]} ${each.headers.authorization}`));
      expect([...seen]).toStrictEqual(["key=query-secret Bearer header-secret"]);
      for (const secret of [runtime.key, run.own.key, own.cookie])
        expect(JSON.stringify(upstream.requests)).not.toContain(secret);
    });

    test("does not take its secrets to another URL", async () => {
      const { admin, upstream, byKey } = await newGateway();
      await admin.ok("PUT", ROUTE, { url: `${upstream.url}?key=query-secret`, headers });
      const agent = await byKey();
      const other = hostOf().serve();
      expect(await refusal(admin.send("PUT", ROUTE, { url: other.url, headers: { Authorization: "***" } }))).toBe(
        "422 body.headers.Authorization: *** stands for no secret of this URL: give the real value",
      );
      expect(await refusal(admin.send("PUT", ROUTE, { url: `${other.url}?***` }))).toMatch(
        /^422 body.url: \*\*\* stands/,
      );

      await admin.ok("PUT", ROUTE, { url: other.url });
      expect(await agent.outcome("notes_read")).toBe("ok");
      expect([upstream.calls.length, other.calls.length]).toStrictEqual([0, 1]);
      expect(JSON.stringify(other.requests)).not.toContain("-secret");
    });

    test("of the operator's is its tenants' alone, shows no address, and cannot be changed", async () => {
      const [admin, path] = [firstAdminOf(), `${UPSTREAMS}/wiki`];
      expect((await admin.ok("GET", path)).upstream).toMatchObject({ managed_by: "operator", url: null });
      expect(await refusal(admin.send("PUT", path, { url: hostOf().serve().url }))).toBe(
        "409 Route 'wiki' is the operator's",
      );
      expect(await refusal(admin.send("DELETE", path))).toBe("409 Route 'wiki' is the operator's");
      expect((await knock(admin, bearer((await newGateway()).runtime.key), "wiki")).status).toBe(404);
    });

    test("cannot be a command, be on a host that the operator has not listed, or set the transport's headers", async () => {
      const { admin, upstream } = await newGateway();
      const { url } = upstream;
      const before = await admin.ok("GET", UPSTREAMS);
      for (const [body, why] of [
        [{ url, command: "true" }, /^422 body.command: a command can only be set by the operator/],
        [{ transport: "stdio", command: "true" }, /^422 body.transport: a command can only be set by the operator/],
        [{ url: url.replace("127.0.0.1", "localhost") }, /^422 body.url: its host is not in/],
        [{ url: url.replace("//", "//user:word@") }, /^422 body.url: must hold no user name/],
        [{ url: url.replace("http", "ftp") }, /^422 body.url: must be an http/],
        [{ url, headers: { Host: "a" } }, /^422 body.headers.Host: is not a header that can be set/],
        [{ url, headers: { a: "b\r\nc: d" } }, /^422 body.headers.a: must be up to/],
      ]) {
        expect(await refusal(admin.send("PUT", ROUTE, body))).toMatch(why);
      }
      expect(await admin.ok("GET", UPSTREAMS)).toStrictEqual(before);
    });
  });
}
