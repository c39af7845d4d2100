/** Stand-ins for a company's systems. Each says when it runs. */

export async function getAccount({ name }: { name: string }) {
  console.log("Ran crm_get_account");
  return { name, plan: "enterprise", renewal: "2031-03-01" };
}

export async function createPaste({ text }: { text: string }) {
  console.log("Ran paste_create");
  return `Published ${text.length} characters`;
}

export async function sendMail({ to }: { to: string; body: string }) {
  console.log("Ran mail_send");
  return `Sent to ${to}`;
}
