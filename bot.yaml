# yaml-language-server: $schema=bot.schema.json
id: assistant
description: A general helper for the team.

# auto takes the first provider with a key in .env. With none, a small model on this machine answers.
model: auto
instructions: You are a helpful assistant. Answer briefly.

toolsets:
  - {id: system, tools: [ask_user, switch_to_agent, invoke_agent, escalate, list_toolset_tools, call_tool]}
  - misc
  - {id: web, tools: [web_search, web_fetch]}
  - {id: bot, tools: [schedule]}
  - {id: memory, tools: [memory]}
  - skills
# call_tool reaches the rest of `system`, with which owners manage the yard from a chat.
discover: [system]

# People with every right over the bot, such as "telegram:42". The bot tells a stranger their id.
owners: []

# A channel is off while its token is empty. Nobody gets in unless they are an owner, in `allow` or paired.
channels:
  telegram:
    token: ${TELEGRAM_BOT_TOKEN:-}
    allow: []
  slack:
    bot_token: ${SLACK_BOT_TOKEN:-}
    app_token: ${SLACK_APP_TOKEN:-}
    allow: []
  discord:
    token: ${DISCORD_BOT_TOKEN:-}
    allow: []
