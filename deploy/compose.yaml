# Bowsprit and its Postgres on one machine. See docs/deploy.md.
name: bowsprit

services:
  bowsprit:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: bowsprit
    restart: unless-stopped
    # The secrets have mode 0600, so only their owner can read them.
    user: ${SETTINGS_UID:?set it to the owner of the settings, as `id -u` prints it}:0
    environment:
      BOWSPRIT_CONFIG: /etc/bowsprit/bowsprit.toml
      DATABASE_URL: postgres://bowsprit:${POSTGRES_PASSWORD:?set it, for instance from `openssl rand -hex 24`}@postgres/bowsprit
    volumes:
      - type: bind
        source: ${SETTINGS_DIR:?set it to the directory that holds bowsprit.toml}
        target: /etc/bowsprit
        read_only: true
      - cache:/var/lib/bowsprit
    tmpfs:
      - /tmp
    # Put a proxy that terminates TLS in front of this.
    ports:
      - 127.0.0.1:8080:8080
    networks: [default, database]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    mem_limit: 2g
    pids_limit: 512
    stop_grace_period: 15s
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: bowsprit
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    networks: [database]
    healthcheck:
      # The check uses TCP, because the first start runs a temporary server on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=bowsprit]
      interval: 2s
      retries: 30

networks:
  database:
    internal: true

volumes:
  cache:
  database:
