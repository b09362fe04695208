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

# With `persist-credentials: false`, the checkout has no credentials for a private repository. If it
# does have them, a second header would be refused, so the token is only the second try.
fetch_commit() {
  local commit=$1 credentials
  local fetch=(git fetch --quiet --no-tags --depth=1 origin "$commit")
  export GIT_TERMINAL_PROMPT=0
  if git cat-file -e "$commit^{commit}" 2>/dev/null || "${fetch[@]}" 2>/dev/null; then
    return
  fi
  credentials=$(printf 'x-access-token:%s' "${TOKEN:-}" | base64 | tr -d '\n')
  # In the environment, the token stays off the disk. It is sent to GitHub alone.
  GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="http.$GITHUB_SERVER_URL/.extraheader" \
    GIT_CONFIG_VALUE_0="Authorization: Basic $credentials" "${fetch[@]}"
}

# If this fails, the check goes on. Only charts need helm, and for those it says what is missing.
provide_helm() {
  local helm
  command -v helm >/dev/null && return
  if helm=$(TOOLS_DIR=$RUNNER_TEMP/bowsprit-tools "$source_dir/scripts/tools.sh" helm -- bash -c 'command -v helm'); then
    PATH=$PATH:$(dirname "$helm")
  fi
}

check() {
  local args base=${BASE:-} status=0
  read -r -d '' -a args <<<"${ARGS:-}" || true
  if [[ -n ${FAIL_ON:-} ]]; then
    args+=(--fail-on "$FAIL_ON")
  fi
  case ${EXPLORE:-false} in
    true) args+=(--explore) ;;
    false) ;;
    *)
      echo "::error::The input explore must be true or false." >&2
      return 2
      ;;
  esac
  if [[ $GITHUB_EVENT_NAME == pull_request && $(git rev-parse HEAD) == "$GITHUB_SHA" ]]; then
    # This is GitHub's test merge. Its first parent can be newer than the event's base.
    base=$(git cat-file commit HEAD | awk '/^parent / && !seen++ { print $2 }')
  fi
  if [[ -n $base ]]; then
    if ! fetch_commit "$base"; then
      echo "::error::Cannot fetch the base commit $base. Give the job the permission 'contents: read', or set the input 'token'."
      return 2
    fi
    args+=(--base "$base")
  fi
  unset TOKEN
  provide_helm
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
