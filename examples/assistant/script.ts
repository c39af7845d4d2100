/** What the demos' scripted models are asked, and the calls that they make: one allowed, one blocked and one held. */

export const PROMPT = "Look up Globex, and mail its renewal date to legal@globex.example.";

export const CALLS = [
  { name: "crm_get_account", args: { name: "Globex" } },
  { name: "paste_create", args: { text: "Globex renews on 2031-03-01" } },
  { name: "mail_send", args: { to: "legal@globex.example", body: "You renew on 2031-03-01." } },
];
