# yaml-language-server: $schema=../bot.schema.json
# Its prompt holds three tools, however many the yard has. Try it with: botyard chat odd_jobs
description: Finds the right tool for a one-off job among all that the yard has.
instructions: |
  You do one-off jobs. When a job needs a tool, describe the need to search_tools, then run the best match
  with call_tool. If nothing fits, say so rather than guess. Say which tool you used.

# Whatever changes something still asks an owner first. `botyard reach odd_jobs` lists what it can touch.
discover: "*"
toolsets:
  - {id: search, tools: [search_tools]}
  - {id: system, tools: [list_toolset_tools, call_tool]}
