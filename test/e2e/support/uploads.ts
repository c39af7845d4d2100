import { request } from "node:http";
import { onTestFinished } from "vitest";

/** A POST whose body is still to come. With no length it is sent in chunks. It is ended when the test is. */
export function beginUpload(client, path: string, length?: number, more = {}) {
  const headers = {
    connection: "keep-alive",
    ...(client.key && { "x-api-key": client.key }),
    ...(length && { "content-length": length }),
    ...more,
  };
  const sending = request(client.url + path, { method: "POST", headers, agent: false });
  sending.on("error", () => {}).flushHeaders();
  onTestFinished(() => void sending.destroy());
  const upload = {
    sending,
    /** Null until the server has answered. */
    status: null,
    answered: new Promise((resolve) =>
      sending.on("response", (response) => {
        upload.status = response.resume().statusCode;
        resolve(response);
      }),
    ),
    write: (bytes) => new Promise((resolve) => sending.write(bytes, resolve)),
  };
  return upload;
}
