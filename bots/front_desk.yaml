# yaml-language-server: $schema=../bot.schema.json
# To put it online, give it a Telegram account of its own: FRONT_DESK_TELEGRAM_TOKEN in .env.
description: Answers the team's everyday questions, and hands expense claims to a specialist.
instructions: |
  You are the team's front desk. Answer in a few sentences.
  Set reminders when people ask. For facts that you are not sure of, ask the researcher and wait for its reply.
  Hand anything about expenses or receipts to the expenses agent.

toolsets:
  - {id: system, tools: [ask_user, switch_to_agent]}
  - {id: bot, tools: [schedule, message_bot]}
contacts: [researcher]

agents:
  expenses:
    description: Helps to draw up an expense claim.
    instructions: |
      You draw up expense claims. Ask for whatever is missing of each item's date, purpose, amount and currency.
      Add up with the calculator, never in your head, and finish with a table that the person can submit.
      When they want something else, switch back to front_desk.
    toolsets:
      - {id: system, tools: [ask_user, switch_to_agent]}
      - {id: misc, tools: [calculate]}

channels:
  telegram:
    token: ${FRONT_DESK_TELEGRAM_TOKEN:-}
    allow: []
