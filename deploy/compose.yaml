# POSTGRES_PASSWORD=... docker compose -f deploy/compose.yaml up
# The first start prints the administrator's token, unless OVERLANE_ADMIN_TOKEN is set.
name: overlane
services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: overlane
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - data:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=overlane]
      interval: 2s
      retries: 30
  overlane:
    build: ..
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      OVERLANE_DATABASE_URL: postgres://overlane@postgres/overlane
      PGPASSWORD: ${POSTGRES_PASSWORD}
      OVERLANE_ADMIN_TOKEN: ${OVERLANE_ADMIN_TOKEN:-}
    ports:
      # Loopback only: put a TLS proxy in front, or add --tls-cert and publish the port.
      - 127.0.0.1:7420:7420
    stop_grace_period: 15s
volumes:
  data:
