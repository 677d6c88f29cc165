scenarios:
  - name: It searches for a tool, then calls it
    steps:
      - member: What is the SHA-1 of "abc"?
      - not_offered: [hash, web_fetch]
      - model: {call: search_tools, with: {query: hex digest of a text}}
      - called: {tool: search_tools, result: Use call_tool with toolset_id misc and tool_name hash}
      - model: {call: call_tool, with: {toolset_id: misc, tool_name: hash, arguments: {text: abc, algorithm: sha1}}}
      - called: {tool: hash, result: a9993e364706816aba3e25717850c26c9cd0d89d}
      - model: It is a9993e36…, from the hash tool.
      - bot: a9993e36

  - name: What exists only in a session stays out of reach
    steps:
      - owner: Sleep for an hour.
      - model: {call: call_tool, with: {toolset_id: workspace_ext, tool_name: sleep, arguments: {seconds: 3600}}}
      - refused: sleep
      - model: I cannot sleep in a chat.
      - bot: cannot
