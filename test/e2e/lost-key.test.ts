import { join } from "node:path";
import { newKeyring, readKeyring, replaceKeyringFile } from "@headgate/sealing";
import { expect, onTestFinished, test } from "vitest";
import { startServer } from "../support/server.ts";
import { refusal, UPSTREAMS } from "./support/http.ts";

test("an upstream whose sealing key is gone is refused with the reason, and can be saved again", async () => {
  const server = await startServer("embedded", { HEADGATE_ALLOWED_HOSTS: "127.0.0.1" });
  onTestFinished(() => server.remove(), 60_000);
  const upstream = { url: `${server.admin.url}/never-called` };
  await server.admin.ok("PUT", `${UPSTREAMS}/tools`, upstream);
  const file = join(server.env.HEADGATE_DATA_DIR, "keyring.json");
  replaceKeyringFile(file, { ...readKeyring(file), sealWith: "2", sealingKeys: { 2: newKeyring().digestKey } });
  await server.restart();

  const lost = "409 Route 'tools' is sealed under a key that the server no longer has: save it again";
  for (const path of [UPSTREAMS, `${UPSTREAMS}/tools`])
    expect(await refusal(server.admin.send("GET", path))).toBe(lost);
  expect((await server.admin.ok("PUT", `${UPSTREAMS}/tools`, upstream)).status).toBe("updated");
  expect((await server.admin.ok("GET", UPSTREAMS)).upstreams).toMatchObject([upstream]);
});
