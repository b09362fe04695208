#!/usr/bin/env bash
# Packs a release's binary, and downloads one for the GitHub Action. Both must agree on the names.
#
#   dist.sh pack BINARY DIRECTORY     writes the files to publish
#   dist.sh download URL DIRECTORY    installs the binary that was built from this very source. URL is the
#                                     repository's. It exits with 3 if there is no such binary
#   dist.sh version | digest          prints the version, or a hash of the source
set -euo pipefail

NO_BINARY=3

source_dir=$(cd "$(dirname "$0")/.." && pwd)
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$source_dir/Cargo.toml")
platform=$(uname -s | tr '[:upper:]' '[:lower:]')-$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
name=bowsprit-$version-$platform

digest() {
  (cd "$source_dir" && find Cargo.toml Cargo.lock src -type f | LC_ALL=C sort |
    git hash-object --no-filters --stdin-paths | git hash-object --stdin)
}

checksum_line() {
  if command -v sha256sum >/dev/null; then sha256sum "$1"; else shasum -a 256 "$1"; fi
}

pack() {
  local binary=$1 directory=$2
  mkdir -p "$directory"
  tar -czf "$directory/$name.tar.gz" -C "$(dirname "$binary")" bowsprit
  cd "$directory"
  checksum_line "$name.tar.gz" >"$name.tar.gz.sha256"
  digest >"$name.source"
}

give_up() {
  echo "$1" >&2
  exit "$NO_BINARY"
}

download() {
  local release=$1/releases/download/v$version directory=$2 file
  mkdir -p "$directory"
  cd "$directory"
  for file in "$name.source" "$name.tar.gz.sha256" "$name.tar.gz"; do
    curl --fail --silent --location --retry 3 --max-time 300 --output "$file" "$release/$file" ||
      give_up "There is no $release/$file."
    # A commit after the tag has the same version, but may have other code.
    [[ $(<"$name.source") == "$(digest)" ]] || give_up "This commit is not the release v$version."
  done
  if [[ $(checksum_line "$name.tar.gz") != "$(<"$name.tar.gz.sha256")" ]]; then
    echo "$release/$name.tar.gz does not match its checksum. Run the job again, and report it if this repeats." >&2
    exit 1
  fi
  tar -xzf "$name.tar.gz" bowsprit
  rm "$name".*
  if ! ./bowsprit --version; then
    rm bowsprit
    give_up "The released binary does not run on this machine."
  fi
}

case ${1:-} in
  pack) pack "$2" "$3" ;;
  download) download "$2" "$3" ;;
  version) echo "$version" ;;
  digest) digest ;;
  *)
    echo "usage: $0 pack BINARY DIRECTORY | download URL DIRECTORY | version | digest" >&2
    exit 2
    ;;
esac
