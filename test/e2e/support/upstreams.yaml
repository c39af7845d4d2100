mcpServers:
  wiki: { command: never-started }
