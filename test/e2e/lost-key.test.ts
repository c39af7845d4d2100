import { join } from "node:path";
import { newKeyring, readKeyring, replaceKeyringFile, withNewKey } from "@headgate/sealing";
import { expect, onTestFinished, test } from "vitest";
import { startProvider } from "../console/support/provider.ts";
import { startServer } from "../support/server.ts";
import { refusal, SIGN_IN_PROVIDER, UPSTREAMS } from "./support/http.ts";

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

test("a sign-in provider that is saved again no longer needs the old key, and one that was not asks for its secret", async () => {
  const server = await startServer("embedded", { HEADGATE_ALLOWED_HOSTS: "127.0.0.1" });
  onTestFinished(() => server.remove(), 60_000);
  const provider = await startProvider(`${server.admin.url}/`);
  onTestFinished(() => provider.close());
  const { key: otherKey } = (await server.admin.newTenant()).admin;
  const save = (admin, changes = {}) => admin.send("PUT", SIGN_IN_PROVIDER, { ...provider.settings, ...changes });
  const kept = { client_secret: "***" };
  for (const admin of [server.admin, server.admin.as(otherKey)]) expect((await save(admin)).status).toBe(200);

  const file = join(server.env.HEADGATE_DATA_DIR, "keyring.json");
  const rotated = { ...withNewKey(readKeyring(file)).keyring, sealWith: "2" };
  replaceKeyringFile(file, rotated);
  await server.restart();
  expect((await save(server.admin, kept)).status).toBe(200);
  replaceKeyringFile(file, { ...rotated, sealingKeys: { 2: rotated.sealingKeys[2] } });
  await server.restart();

  expect((await save(server.admin, kept)).status).toBe(200);
  expect(await refusal(save(server.admin.as(otherKey), kept))).toMatch(/^422 .* no longer has: give the real value/);
});
