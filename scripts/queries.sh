#!/usr/bin/env bash
# Regenerates .sqlx, the descriptions of our SQL that let `sqlx::query!` compile without a database.
# Run it as `make queries` after you change a query or add a migration, and commit the result.
#
# It compiles the crate against a throwaway Postgres. Its arguments are passed to `cargo check`.
set -euo pipefail
cd "$(dirname "$0")/.."

# The path of a Unix socket must be short, which $TMPDIR may not be.
scratch=$(mktemp -d /tmp/bowsprit-queries.XXXXXX)
mkdir "$scratch/queries"

# Postgres refuses to run as root.
as_owner=(env)
if ((EUID == 0)); then
  chown nobody "$scratch"
  as_owner=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
fi
in_scratch() { (cd "$scratch" && "${as_owner[@]}" "$@" >/dev/null); }

clean_up() {
  in_scratch pg_ctl stop -D data -m immediate || true
  rm -rf "$scratch"
}
trap clean_up EXIT

in_scratch initdb --no-sync --auth trust --username bowsprit --encoding UTF8 --locale C data
in_scratch pg_ctl start --wait -D data -l log -o "-c listen_addresses= -c fsync=off -p 5432 -k $scratch"
url="postgres:///postgres?host=$scratch&port=5432&user=bowsprit"
run_sql() {
  PGOPTIONS=--client-min-messages=warning \
    psql --no-psqlrc --quiet --single-transaction --set ON_ERROR_STOP=1 --dbname "$url" --file - >/dev/null
}

# The service cannot set up this database, because it does not compile until .sqlx is up to date.
# So the job queue's migrations are read from that crate's source.
queue_crate=$(cargo metadata --locked --format-version 1 --filter-platform host-tuple |
  grep -o '"manifest_path":"[^"]*/graphile_worker_migrations-[^/]*' | cut -d '"' -f 4)
run_sql <<<'create schema graphile_worker'
for migration in "$queue_crate"/src/sql/m*.sql; do
  sed 's/:GRAPHILE_WORKER_SCHEMA/graphile_worker/g' "$migration" | run_sql
done
for migration in migrations/*.sql; do
  run_sql <"$migration"
done

DATABASE_URL=$url SQLX_OFFLINE=false SQLX_OFFLINE_DIR=$scratch/queries cargo check --locked --lib "$@"
rm -rf .sqlx
mv "$scratch/queries" .sqlx
