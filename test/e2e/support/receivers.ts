import { randomBytes, randomUUID } from "node:crypto";
import { json } from "node:stream/consumers";
import { startStandIn } from "./command.ts";

/** One port, which a server can be allowed, with a webhook receiver on each path. */
export async function startReceivers() {
  const receivers = new Map();
  const host = await startStandIn(async (request) => {
    const receiver = receivers.get(request.url.split("?")[0]);
    const event = await json(request);
    receiver.tries.push({ event, atMs: Date.now() });
    const [status, body, headers] = (await receiver.answer(event)) ?? [200];
    if (status === 200) receiver.events.push(event);
    return [status, body, { connection: "close", ...headers }];
  });
  return {
    host: new URL(host.url).host,
    close: host.close,
    /** `answer` may give a status, a body and headers. By default it takes the event. */
    add(answer = (_event): unknown => undefined) {
      const path = `/${randomUUID()}`;
      const receiver = {
        answer,
        tries: [],
        events: [],
        settings: { type: "webhook", url: host.url + path, secret: `whsec_${randomBytes(24).toString("base64")}` },
        /** In the order of their decisions, which requests in flight together may not keep. */
        brief: () =>
          receiver.events
            .toSorted((a, b) => a.sequence - b.sequence || (a.id < b.id ? -1 : 1))
            .map(({ kind, action }) => `${kind} ${action}`),
      };
      receivers.set(path, receiver);
      return receiver;
    },
  };
}
