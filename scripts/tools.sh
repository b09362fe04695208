#!/usr/bin/env bash
# Finds the programs that a make target needs, installs the missing ones, and runs a command with them.
#
#   tools.sh TOOL... -- COMMAND...
#
# Whatever does not come from the system's package manager goes under $XDG_CACHE_HOME/bowsprit-tools,
# or under $TOOLS_DIR if that is set. $HELM_RELEASES can name a mirror of helm's downloads.
set -euo pipefail

HELM3_VERSION=3.19.0
HELM4_VERSION=4.2.0
KUSTOMIZE_VERSION=5.8.1
KUBERNETES_VERSION=1.34.3

tools=${XDG_CACHE_HOME:-$HOME/.cache}/bowsprit-tools
# As root, Postgres runs as `nobody`, who cannot enter root's home.
if ((EUID == 0)); then tools=/var/cache/bowsprit-tools; fi
tools=${TOOLS_DIR:-$tools}

say() { echo "tools: $*" >&2; }
have() { command -v "$1" >/dev/null; }

# from_conda DIRECTORY PACKAGE...
from_conda() {
  local prefix=$tools/$1 manager
  shift
  manager=$(command -v micromamba mamba conda | head -n 1)
  [[ -n $manager ]] || return 1
  say "installing $* from conda-forge into $prefix"
  "$manager" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
}

from_apt() {
  local root=()
  have apt-get || return 1
  if ((EUID != 0)); then
    have sudo && { [[ -t 0 ]] || sudo -n true 2>/dev/null; } || return 1
    root=(sudo)
  fi
  say "installing $* with apt"
  ${root[@]+"${root[@]}"} apt-get update -qq >&2 &&
    ${root[@]+"${root[@]}"} env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$@" >&2
}

from_brew() {
  have brew || return 1
  say "installing $* with Homebrew"
  brew install "$@" >&2
}

# from_helm_release DIRECTORY VERSION
from_helm_release() {
  local bin=$tools/$1/bin platform url expected
  platform=$(uname -s | tr '[:upper:]' '[:lower:]')-$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
  url=${HELM_RELEASES:-https://get.helm.sh}/helm-v$2-$platform.tar.gz
  say "installing $url into $bin"
  mkdir -p "$bin"
  curl -fsSL "$url" -o "$bin/helm.tar.gz" && expected=$(curl -fsSL "$url.sha256sum") || return 1
  if [[ $({ sha256sum || shasum -a 256; } <"$bin/helm.tar.gz" 2>/dev/null) != "${expected%% *} "* ]]; then
    say "$url does not match its checksum"
    return 1
  fi
  tar -xzf "$bin/helm.tar.gz" -C "$bin" --strip-components 1 "$platform/helm" && rm "$bin/helm.tar.gz"
}

# pinned_helm DIRECTORY VERSION
pinned_helm() {
  [[ -x $tools/$1/bin/helm ]] || from_conda "$1" "kubernetes-helm=$2" || from_helm_release "$1" "$2"
}

# Succeeds if PROGRAM is on the PATH, or can be put there from an earlier installation.
found() {
  local program=$1 directory
  shift
  for directory in "$@"; do
    if ! have "$program" && [[ -x $directory/$program ]]; then PATH=$PATH:$directory; fi
  done
  have "$program"
}

# Finds a program, or else installs it with the first package manager that has it.
# need PROGRAM CONDA_PACKAGE [APT_PACKAGE [BREW_FORMULA]]
need() {
  found "$1" "$tools/$1/bin" && return
  from_conda "$1" "$2" || { [[ -n ${3:-} ]] && from_apt "$3"; } || from_brew "${4:-$1}" || return 1
  found "$1" "$tools/$1/bin"
}

# need_python_tool PROGRAM
need_python_tool() {
  found "$1" "$tools/python/bin" && return
  say "installing $1 with pip into $tools/python"
  # Debian's Python cannot make an environment by itself.
  python3 -c 'import ensurepip' 2>/dev/null || from_apt python3-venv || true
  { [[ -x $tools/python/bin/pip ]] || python3 -m venv "$tools/python" >&2; } &&
    "$tools/python/bin/pip" install --quiet "$1" >&2 && found "$1" "$tools/python/bin" && return
  need "$1" "$1"
}

found_postgres() {
  found postgres "$tools/postgres/bin" /usr/lib/postgresql/*/bin /{opt/homebrew,usr/local}/opt/postgresql*/bin &&
    PATH=$PATH:$(dirname "$(realpath "$(command -v postgres)")")
}

# Where conda-forge cannot supply Google's provider, tofu downloads it from its registry.
google_provider() {
  local plugins=$tools/terraform-provider-google/plugins
  if [[ -d $plugins ]] || from_conda terraform-provider-google terraform-provider-google=7; then
    export TERRAFORM_PLUGINS=$plugins
  fi
}

# conda-forge has no promtool. Debian's package is only unpacked, since installing it would start a server.
promtool_from_deb() {
  local prefix=$tools/promtool
  have apt-get && mkdir -p "$prefix" || return 1
  say "unpacking promtool from Debian's package into $prefix"
  (cd "$prefix" && { apt-get download -qq promtool 2>/dev/null || apt-get download -qq prometheus; } >&2 &&
    dpkg-deb --extract ./*.deb . && rm ./*.deb)
}

provide() {
  case $1 in
    helm) have helm || { pinned_helm helm3 "$HELM3_VERSION" && found helm "$tools/helm3/bin"; } || from_brew helm ;;
    helm3) pinned_helm helm3 "$HELM3_VERSION" && export HELM3=$tools/helm3/bin/helm ;;
    helm4) pinned_helm helm4 "$HELM4_VERSION" && export HELM4=$tools/helm4/bin/helm ;;
    kustomize) need kustomize "kustomize=$KUSTOMIZE_VERSION" kustomize ;;
    kubectl) need kubectl kubernetes-client kubernetes-client kubernetes-cli ;;
    postgres)
      found_postgres ||
        { { from_conda postgres postgresql || from_apt postgresql || from_brew postgresql@17; } && found_postgres; }
      ;;
    kube-apiserver)
      need kube-apiserver "kubernetes-server=$KUBERNETES_VERSION" && provide kubectl && need etcd etcd
      ;;
    chromedriver) have chromedriver || from_apt chromium chromium-driver || from_brew --cask google-chrome chromedriver ;;
    tofu) need tofu opentofu "" opentofu && google_provider ;;
    promtool)
      found promtool "$tools/promtool/usr/bin" ||
        { { promtool_from_deb || from_brew prometheus; } && found promtool "$tools/promtool/usr/bin"; }
      ;;
    ruff | mypy | pip) need_python_tool "$1" ;;
    npm) need npm nodejs npm node ;;
    *) need "$1" "$1" "$1" ;;
  esac
}

while [[ $1 != -- ]]; do
  if ! provide "$1"; then
    case $1 in
      chromedriver) say "cannot find or install chromedriver; install it and Chromium (Debian: chromium-driver)" ;;
      *) say "cannot find or install $1; install it, or install micromamba and try again" ;;
    esac
    exit 1
  fi
  if have "$1"; then say "using $(command -v "$1")"; fi
  shift
done
shift
exec "$@"
