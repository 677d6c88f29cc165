id: assistant
model: auto
instructions: You are a helpful assistant. Answer briefly.
owners: []
channels:
  telegram: {token: "${TELEGRAM_BOT_TOKEN:-}"}
  slack: {bot_token: "${SLACK_BOT_TOKEN:-}", app_token: "${SLACK_APP_TOKEN:-}"}
  discord: {token: "${DISCORD_BOT_TOKEN:-}"}
yard:
  database: ${DATABASE_URL}
  http: {host: 0.0.0.0} # Within the container. compose.yaml publishes it only on loopback.
