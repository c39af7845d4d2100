# Two copies of the official filesystem server. `npm start` puts its command on the PATH, and it starts in this folder.
mcpServers:
  contracts:
    command: mcp-server-filesystem
    args: [contracts]
  website:
    command: mcp-server-filesystem
    args: [website]
