description: A personal assistant on lharries/whatsapp-mcp.
mode: monitor
apps:
  chats:
    tools: [list_chats, list_messages, get_chat, get_contact_chats, get_last_interaction, get_message_context]
    classification: confidential
    untrusted: true
  contacts: { tools: search_contacts }
  sends: { tools: [send_message, send_file, send_audio_message], exposure: external }
rules:
  # `anything`, since the order may come from a tool's description, which no session is seen to read.
  - id: named-recipients
    after: anything
    destination: { apps: sends }
    when: { param: recipient, not_from: [prompt, trusted] }
    action: require_approval
  # A stranger who has written is found by a search too, so only the user may say whom to look up.
  - id: named-look-ups
    after: anything
    destination: { apps: contacts }
    when: { param: query, not_from: prompt }
    action: require_approval
trusted_fields:
  - { apps: contacts, fields: [phone_number, jid] }
