#!/usr/bin/env bash
# The steps of the GitHub Action in action.yml.
set -euo pipefail

source_dir=$(cd "$(dirname "$0")/.." && pwd)
prefix=$RUNNER_TEMP/bowsprit

key() {
  local digest
  digest=$("$source_dir/scripts/dist.sh" digest)
  echo "key=bowsprit-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-}-$digest"
}

install() {
  local status=0
  "$source_dir/scripts/dist.sh" download "$GITHUB_SERVER_URL/${ACTION_REPOSITORY:-$GITHUB_REPOSITORY}" "$prefix/bin" || status=$?
  # That status means that there is no binary to download.
  if ((status != 3)); then return "$status"; fi
  echo "Compiling Bowsprit, which takes a few minutes. Pin the action to a release's tag to avoid that."
  compile
}

compile() {
  cd "$source_dir"
  local version
  version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  rustup toolchain install "$version" --profile minimal --no-self-update
  cargo "+$version" install --locked --no-default-features --path . --root "$prefix"
}

check() {
  local args base=${BASE:-} status=0
  read -r -d '' -a args <<<"${ARGS:-}" || true
  if [[ -n ${FAIL_ON:-} ]]; then
    args+=(--fail-on "$FAIL_ON")
  fi
  if [[ $GITHUB_EVENT_NAME == pull_request && $(git rev-parse HEAD) == "$GITHUB_SHA" ]]; then
    # This is GitHub's test merge. Its first parent can be newer than the event's base.
    base=$(git cat-file commit HEAD | awk '/^parent / && !seen++ { print $2 }')
  fi
  if [[ -n $base ]]; then
    git cat-file -e "$base^{commit}" 2>/dev/null || git fetch --quiet --no-tags --depth=1 origin "$base"
    args+=(--base "$base")
  fi
  "$prefix/bin/bowsprit" check --format github ${args[@]+"${args[@]}"} || status=$?
  "$prefix/bin/bowsprit" check --format markdown ${args[@]+"${args[@]}"} >>"$GITHUB_STEP_SUMMARY" 2>/dev/null || true
  return "$status"
}

case ${1:-} in
  key) key ;;
  install) install ;;
  check) check ;;
  *)
    echo "usage: $0 key|install|check" >&2
    exit 2
    ;;
esac
