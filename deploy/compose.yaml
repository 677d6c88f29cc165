# PostgreSQL and two nodes. docs/deployment.md says what to put in .env, beside this file.
name: botyard

x-node: &node
  build: ..
  restart: unless-stopped
  stop_grace_period: 40s # Longer than yard.drain and the last deliveries.
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    postgres: {condition: service_healthy}
  environment:
    DATABASE_URL: postgresql://botyard:${POSTGRES_PASSWORD:?Set it in deploy/.env}@postgres/botyard
    BOTYARD_KEY: ${BOTYARD_KEY:?Set it in deploy/.env}
  volumes:
    - ./yard:/yard
    - state:/yard/.botyard
    - models:/home/botyard/.cache

services:
  node-1:
    <<: *node
    ports: ["127.0.0.1:8700:8700"]
  node-2:
    <<: *node
    ports: ["127.0.0.1:8701:8700"]
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: botyard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, botyard]
      interval: 3s
      retries: 20

volumes:
  database:
  models:
  state:
