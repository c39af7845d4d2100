/** Stands in for a day's work: one session that reads a customer's record, and then mails a colleague and an outsider. */
import { Session } from "headgate/client";
import { getAccount, sendMail } from "../assistant/tools.ts";

const session = new Session({
  url: process.env.HEADGATE_URL,
  key: process.env.HEADGATE_RUNTIME_KEY,
  agent: "assistant",
  id: crypto.randomUUID(),
  waitMs: 0,
});
const mail = session.guard("mail_send", sendMail, { onRefused: ({ message }) => console.log(message) });

const { renewal } = await session.guard("crm_get_account", getAccount)({ name: "Globex" });
await mail({ to: "dana@acme.example", body: `Globex renews on ${renewal}.` });
await mail({ to: "legal@globex.example", body: `You renew on ${renewal}.` });
