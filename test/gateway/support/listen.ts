import { once } from "node:events";
import { createServer } from "node:http";

/** An HTTP server on loopback. */
export async function listen(handler, port = 0) {
  const http = createServer(handler);
  await once(http.listen(port, "127.0.0.1"), "listening");
  const address = http.address();
  return {
    port: address.port,
    url: `http://127.0.0.1:${address.port}/mcp`,
    async close() {
      const closed = new Promise((resolve) => http.close(resolve));
      http.closeAllConnections();
      await closed;
    },
  };
}
