# yaml-language-server: $schema=../bot.schema.json
# It does nothing until you set these in .env:
#   WATCH_ENABLED=true
#   WATCH_URL and WATCH_HOST         the page, and its host
#   WATCH_USER and WATCH_PASSWORD    or sign in by hand: botyard browser login site_watcher URL
#   WATCH_SLACK_BOT_TOKEN, WATCH_SLACK_APP_TOKEN and WATCH_ROOM    where it reports
description: Signs in to a site each weekday morning, and reports what has changed on one page.
instructions: |
  You watch one web page: ${WATCH_URL:-none is set}
  If it asks you to sign in, use the user name "${WATCH_USER:-}" and the secret called password.
  Click nothing else. Begin a report with what has changed, then sum up the page as it stands in a few
  lines: your next run has only this report to compare with.

toolsets:
  - id: bot
    tools: [browser]
    hosts: ["${WATCH_HOST:-}"]
    secrets:
      password: {value: "${WATCH_PASSWORD:-none}", host: "${WATCH_HOST:-example.com}"}

schedules:
  - id: morning
    enabled: ${WATCH_ENABLED:-false}
    cron: "0 8 * * 1-5"
    prompt: Read the page, and compare it with your last report. If nothing has changed, say nothing.
    to: slack:${WATCH_ROOM:-none}
    # Signing in needs no approval in this run. In a chat it still does.
    permissions: {browser.type: allow, browser.click: allow, browser.press: allow}

channels:
  slack:
    bot_token: ${WATCH_SLACK_BOT_TOKEN:-}
    app_token: ${WATCH_SLACK_APP_TOKEN:-}
    allow: []
