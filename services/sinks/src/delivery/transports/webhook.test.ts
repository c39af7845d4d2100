import { sampleEvents } from "@headgate/audit/testing";
import { expect, test } from "vitest";
import { newCertificate } from "./testing/certificate.ts";
import { all, HOSTILE_TEXT, kindsOf, numbered, opened, running } from "./testing/sending.ts";
import { newSigningSecret, startWebhook } from "./testing/webhook.ts";

test("each event is one request that the Standard Webhooks library verifies", async () => {
  const hook = await running(startWebhook());
  const events = [...sampleEvents(), ...numbered(1, () => ({ message: HOSTILE_TEXT }))];
  expect(kindsOf(await opened(hook.settings).send(events))).toStrictEqual(all(events, "delivered"));
  const byId = (a, b) => a.id.localeCompare(b.id);
  expect(hook.received.toSorted(byId)).toEqual(events.map((body) => ({ id: body.id, body })).toSorted(byId));
});

test("a wrong secret defers, and the rest of the batch is not sent after it", async () => {
  const hook = await running(startWebhook());
  const events = numbered(100);
  const results = await opened({ ...hook.settings, secret: newSigningSecret() }).send(events);
  expect(results).toStrictEqual(all(events, { kind: "deferred", reason: "HTTP 400: No matching signature found" }));
  expect(hook.requests).toHaveLength(8);
});

test("eight requests are in flight at once", async () => {
  const hook = await running(startWebhook());
  const waiting = [];
  hook.intercept(
    () =>
      new Promise((resolve) => {
        if (waiting.push(resolve) === 8) for (const release of waiting.splice(0)) release(undefined);
      }),
  );
  const events = numbered(16);
  expect(kindsOf(await opened(hook.settings).send(events))).toStrictEqual(all(events, "delivered"));
});

test.each([413, 422])("%i rejects that event alone", async (status) => {
  const hook = await running(startWebhook());
  hook.intercept(({ headers }) => (headers["webhook-id"] === "e-1" ? { status } : undefined));
  expect(kindsOf(await opened(hook.settings).send(numbered(3)))).toStrictEqual(["delivered", "rejected", "delivered"]);
});

test("a certificate must come from the given authority, and name the host", async () => {
  const hook = await running(startWebhook(newCertificate()));
  const misnamed = await running(startWebhook(newCertificate("DNS:other.example")));
  const sent = (settings) => opened(settings).send(numbered(1));
  const deferredFor = (cause) => [{ kind: "deferred", reason: expect.stringContaining(cause) }];
  expect(await sent({ ...hook.settings, ca: undefined })).toStrictEqual(deferredFor("self-signed"));
  expect(await sent(misnamed.settings)).toStrictEqual(deferredFor("does not match"));
  expect(await sent(hook.settings)).toStrictEqual([{ kind: "delivered" }]);
});
