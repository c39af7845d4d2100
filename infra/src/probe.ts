/** A minimal TCP client, for checking whether a local server is ready. */

import { connect } from "node:net";
import { LOOPBACK } from "./server.ts";

const ANSWER_WAIT_MS = 1000;

/**
 * Sends bytes to a local port, and gives the first bytes of the response. The result is empty if there is no response.
 */
export function probe(port: number, request: Uint8Array | string): Promise<Buffer> {
  return new Promise((resolve) => {
    const socket = connect({ host: LOOPBACK, port, timeout: ANSWER_WAIT_MS }, () => socket.write(request));
    const finish = (answer: Buffer) => {
      socket.destroy();
      resolve(answer);
    };
    socket.on("data", finish);
    for (const event of ["error", "timeout", "close"]) socket.on(event, () => finish(Buffer.alloc(0)));
  });
}
