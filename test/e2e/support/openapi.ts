import { Ajv2020 } from "ajv/dist/2020.js";
import { vi } from "vitest";
import { Client } from "../../support/client.ts";
import { operationsOf } from "./operations.ts";

/** From now on, any answer to a Client that does not fit the server's own description fails its test. */
export async function holdAnswersToOpenApi(client: Client) {
  const operations = operationsOf(await client.ok("GET", "/openapi.json"));
  const ajv = new Ajv2020({ allowUnionTypes: true });
  const neverSucceeded = new Set(operations.map(({ name }) => name));
  const { send } = Client.prototype;
  const spy = vi.spyOn(Client.prototype, "send").mockImplementation(async function (method, path, ...rest) {
    const answer = await send.call(this, method, path, ...rest);
    const { status, json } = answer;
    const operation = operations.find((known) => known.method === method && known.pattern.test(path));
    if (!operation && status === 404) return answer;
    const response = operation?.responses[status] ?? operation?.responses[`${String(status)[0]}XX`];
    if (!response) throw new Error(`OpenAPI has no ${status} for ${method} ${path}: ${answer.text.slice(0, 200)}`);
    const schema = response.content?.["application/json"]?.schema;
    if (schema && !ajv.validate(schema, json)) throw new Error(`${operation.name}, ${status}: ${ajv.errorsText()}`);
    if (status < 300) neverSucceeded.delete(operation.name);
    return answer;
  });
  return { operations, neverSucceeded, stop: () => spy.mockRestore() };
}
