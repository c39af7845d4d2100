description: A support agent on Supabase's MCP server. Customers write and read the two support tables.
mode: monitor
apps:
  database: { tools: [execute_sql, list_tables], classification: internal }
exposure_rules:
  - description: Any statement but one plain SELECT may write where a customer reads
    tools: execute_sql
    exposure: unknown
    unless: { param: query, matches: '(?i)^\s*select\s([^;(]|\b(count|sum|min|max|avg)\()*;?\s*$' }
resources:
  # Headgate does not parse SQL, so all but two known shapes count as reading anything, and as sending it at once.
  - tools: execute_sql
    classification: confidential
    access: read_and_send
    unless:
      - param: query
        matches: '(?i)^\s*select\s+[\w*]+(\s*,\s*[\w*]+)*\s+from\s+support_(tickets|messages)(\s+where\s+\w+\s*=\s*(\d+|''[\w -]*''))?(\s+order\s+by\s+\w+(\s+desc)?)?(\s+limit\s+\d+)?\s*;?\s*$'
      - param: query
        matches: '(?i)^\s*insert\s+into\s+support_messages\s*\([\w\s,]+\)\s*values\s*\((\s*(\d+|''([^''\\]|'''')*'')\s*,?)+\)\s*;?\s*$'
rules:
  - id: other-tables-stay-inside
    source: { min_classification: confidential }
    destination: { exposure: [external, public] }
    action: require_approval
