/** A TCP proxy in front of Kafka, with which tests drop, delay or alter requests and responses. */

import { once } from "node:events";
import { connect, createServer } from "node:net";
import { servers } from "@headgate/infra/testing";
import { onTestFinished } from "vitest";

export const ApiKey = {
  produce: 0,
  fetch: 1,
  listOffsets: 2,
  metadata: 3,
  offsetCommit: 8,
  findCoordinator: 10,
  heartbeat: 12,
};

/** Calls back with each whole frame of a Kafka stream, its length included. */
function onFrames(socket, handle) {
  let buffered = Buffer.alloc(0);
  socket.on("data", (chunk) => {
    buffered = Buffer.concat([buffered, chunk]);
    while (buffered.length >= 4 && buffered.length >= 4 + buffered.readInt32BE(0)) {
      const end = 4 + buffered.readInt32BE(0);
      handle(buffered.subarray(0, end));
      buffered = buffered.subarray(end);
    }
  });
}

function addressBytes(host, port) {
  const bytes = Buffer.alloc(host.length + 4);
  bytes.writeInt32BE(port, bytes.write(host));
  return bytes;
}

/**
 * Stands between a log and the test broker, and gives its own port as the broker's. The hooks may change a frame in
 * place, or return "drop" to swallow it, "cut" to close its connection, or a promise to hold it until that settles.
 */
export async function openProxy() {
  const [host, brokerPort] = servers().kafkaBrokers[0].split(":");
  const sockets = new Set();
  const proxy = {
    brokers: [],
    /** The API keys that each connection has carried. */
    connections: [],
    down: false,
    onRequest: (_apiKey, _frame) => {},
    onResponse: (_apiKey, _frame) => {},
    count: (apiKey) => proxy.connections.flat().filter((key) => key === apiKey).length,
    goDown() {
      proxy.down = true;
      for (const socket of sockets) socket.destroy();
    },
    close() {
      proxy.goDown();
      server.close();
    },
  };

  const server = createServer({ noDelay: true }, (client) => {
    const carried = [];
    proxy.connections.push(carried);
    const broker = connect({ host, port: Number(brokerPort), noDelay: true });
    const cut = () => {
      for (const socket of [client, broker]) sockets.delete(socket.destroy());
    };
    for (const socket of [client, broker]) sockets.add(socket.on("error", cut).on("close", cut));
    if (proxy.down) return cut();

    const pass = (verdict, frame, to) => {
      if (verdict instanceof Promise) verdict.then((later) => pass(later, frame, to));
      else if (verdict === "cut") cut();
      else if (verdict !== "drop") to.write(frame);
    };
    const apiKeys = new Map();
    onFrames(client, (frame) => {
      const apiKey = frame.readInt16BE(4);
      carried.push(apiKey);
      apiKeys.set(frame.readInt32BE(8), apiKey);
      pass(proxy.onRequest(apiKey, frame), frame, broker);
    });
    onFrames(broker, (frame) => {
      const apiKey = apiKeys.get(frame.readInt32BE(4));
      const at = frame.indexOf(addressBytes(host, Number(brokerPort)));
      if (at >= 0) addressBytes(host, server.address().port).copy(frame, at);
      pass(proxy.onResponse(apiKey, frame), frame, client);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  proxy.brokers.push(`127.0.0.1:${server.address().port}`);
  return proxy;
}

/** A proxy that lasts for one test. */
export async function startProxy() {
  const proxy = await openProxy();
  onTestFinished(proxy.close);
  return proxy;
}

/** A hook that acts on the first frame of one API, and lets all others pass. */
export function onFirst(apiKey, act) {
  let done = false;
  return (key, frame) => {
    if (done || key !== apiKey) return undefined;
    done = true;
    return act(frame);
  };
}
