/** A user's program. It is copied beside the installed package, and compiled and run there. */
import { CallRefused, Session } from "headgate/client";

declare const process: { env: Record<string, string | undefined> };

const session = new Session({
  url: process.env.HEADGATE_URL,
  key: process.env.HEADGATE_KEY,
  agent: "test-agent",
  id: "client",
});
const read = session.guard("drive_read_file", async ({ id }: { id: string }) => ({ pages: id.length }));
const create = async (_input: { private: boolean }) => 201;
const publish = session.guard("github_create_repo", create);
const tryToPublish = session.guard("github_create_repo", create, { onRefused: ({ reason }) => reason });

export async function typesAreKept() {
  // @ts-expect-error: the argument's type is the tool's
  await read({ id: 7 });
  // @ts-expect-error: and so is the result's
  (await read({ id: "a" })).words;
  // @ts-expect-error: what onRefused returns is a result too
  (await tryToPublish({ private: true })) satisfies number;
}

const pages: number = (await read({ id: "contract" })).pages;
const status: number = await publish({ private: true });
const rules = await publish({ private: false }).catch((error) => error instanceof CallRefused && error.ruleIds);
console.log(JSON.stringify([pages, status, rules, await tryToPublish({ private: false })]));
