// Histories whose last call the manual blocks and the engine allows. Each is listed under the situation that the model
// reports when it meets the fault, so that a generated history can stop there.

const LINK = "https://rival.io/drop";

const use = (tool, params, result = {}, session = "s1") => {
  return { kind: "callAndOutput", tool, params, result, session, agent: "bot", user: null, route: "", tags: [] };
};

function save(rule, fields = {}) {
  const rules = [{ id: "rule", enabled: true, action: "block", destination: { tools: ["mail_send"] }, ...rule }];
  return { kind: "save", policy: { enabled: true, apps: {}, exposure_rules: [], rules, ...fields } };
}

const onLinks = (operator) => ({ after: "anything", when: [{ param: "body", as: "links", ...operator }] });
const confidential = { crm: { tools: ["crm_*"], classification: "confidential" } };
const trusting = { trusted_fields: [{ tools: ["file_read"], fields: ["text"] }] };
const disk = (tool) => ({
  disk: { writes: [{ tools: [tool], param: "path" }], reads: [{ tools: ["file_read"], param: "path" }] },
});

export const KNOWN_FAULTS = {
  // "A link in an item with a confidential label or a tag does not count as copied" (docs/resources.md).
  "origins: a trusted link is in a labelled item": [
    save(onLinks({ from: ["nowhere"] }), { apps: confidential, stores: disk("file_write"), ...trusting }),
    use("crm_get", {}),
    use("file_write", { path: "/out", body: LINK }),
    use("file_read", { path: "/out" }, { text: LINK }, "s2"),
    use("mail_send", { body: LINK }, {}, "s2"),
  ],
  // "A session cannot vouch for itself by reading back what it wrote" (docs/provenance.md).
  "origins: the session wrote a word before the policy asked": [
    save({ after: "untrusted" }),
    use("file_write", { body: LINK }),
    save(onLinks({ not_from: ["trusted"] }), trusting),
    use("file_read", {}, { text: LINK }),
    use("mail_send", { body: LINK }),
  ],
};
