/** The network between one process and the brokers, which a fault can cut. */
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";

/** As a Kafka answer names a broker: its host, and then its port. */
function addressBytes(address: string): Buffer {
  const [host, port] = address.split(":");
  const bytes = Buffer.alloc(host.length + 4);
  bytes.writeInt32BE(Number(port), bytes.write(host));
  return bytes;
}

/**
 * A relay for each broker, which gives the relays' addresses in place of the brokers' own. While it is cut, no byte
 * passes either way and no connection is closed, as in a real partition. What was sent meanwhile arrives afterwards.
 */
export async function openNetwork(brokers: readonly string[]) {
  const sockets = new Set<Socket>();
  const renamings: [broker: Buffer, relay: Buffer][] = [];
  let isCut = false;

  function relay(client: Socket, address: string) {
    const [host, port] = address.split(":");
    const broker = connect({ host, port: Number(port), noDelay: true });
    for (const [socket, other] of [
      [client, broker],
      [broker, client],
    ]) {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => sockets.delete(socket) && other.destroy());
    }
    client.on("data", (chunk) => broker.write(chunk));
    let unsent = Buffer.alloc(0);
    broker.on("data", (chunk) => {
      unsent = Buffer.concat([unsent, chunk]);
      while (unsent.length >= 4 && unsent.length >= 4 + unsent.readInt32BE(0)) {
        const frame = unsent.subarray(0, 4 + unsent.readInt32BE(0));
        unsent = unsent.subarray(frame.length);
        for (const [own, relayed] of renamings) {
          for (let at = frame.indexOf(own); at >= 0; at = frame.indexOf(own, at + 1)) relayed.copy(frame, at);
        }
        client.write(frame);
      }
    });
    if (isCut) for (const socket of [client, broker]) socket.pause();
  }

  const servers = brokers.map((address) => createServer({ noDelay: true }, (client) => relay(client, address)));
  await Promise.all(servers.map((server) => once(server.listen(0, "127.0.0.1"), "listening")));
  const relays = servers.map((server) => `127.0.0.1:${server.address().port}`);
  renamings.push(...brokers.map((address, index) => [addressBytes(address), addressBytes(relays[index])]));

  return {
    brokers: relays,
    cut() {
      isCut = true;
      for (const socket of sockets) socket.pause();
    },
    mend() {
      isCut = false;
      for (const socket of sockets) socket.resume();
    },
    close() {
      for (const socket of sockets) socket.destroy();
      for (const server of servers) server.close();
    },
  };
}
