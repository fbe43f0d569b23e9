#!/usr/bin/env bash
# Usage: ensure.sh TOOL...
# Installs each tool that is missing, or says exactly what to install.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$PWD/.tools
PATH=$tools/bin:$PATH
lint_version=2.12.2
gitea_version=1.25.5

have() { command -v "$1" >/dev/null; }

# at_least WANTED ACTUAL compares dotted versions.
at_least() { [ "$(printf '%s\n' "$1" "$2" | sort -t. -k1,1n -k2,2n -k3,3n | head -n 1)" = "$1" ]; }

version_of() { "$@" 2>/dev/null | grep -oE '[0-9]+(\.[0-9]+)+' | head -n 1; }

# A checkout or a restored cache changes dates, so an install keeps a copy of the lock that it followed.
installed_from_lock() { cmp -s "$1/package-lock.json" "$1/node_modules/.installed-lock"; }

present() {
  case $1 in
    # From 1.21 on, go fetches the toolchain that go.mod asks for.
    go) have go && at_least 1.21 "$(version_of go version)" ;;
    git) have git && at_least 2.38 "$(version_of git version)" ;;
    postgres)
      for dir in "${OVERLANE_POSTGRES_BIN:-}" "$(dirname "$(command -v initdb || true)")" \
        /usr/lib/postgresql/*/bin /usr/pgsql-*/bin /opt/homebrew/opt/postgresql*/bin /usr/local/opt/postgresql*/bin; do
        if [ -x "$dir/initdb" ] && at_least 15 "$(version_of "$dir/postgres" --version)"; then return 0; fi
      done
      return 1
      ;;
    pgbouncer) have pgbouncer || [ -x /usr/sbin/pgbouncer ] ;;
    chromium)
      [ -n "${OVERLANE_CHROMIUM:-}" ] || have chromium || have chromium-browser || have google-chrome ||
        [ -d '/Applications/Google Chrome.app' ]
      ;;
    node) have node && have npm ;;
    pre-commit | curl | ssh-keygen | tmux) have "$1" ;;
    gitea) [ -x "$tools/gitea/bin/gitea" ] || have gitea ;;
    iproute2) PATH=$PATH:/usr/sbin:/sbin have ip ;;
    coding-tools) installed_from_lock acceptance/agents/tools ;;
    npm-packages) installed_from_lock acceptance/agents ;;
    # The build from conda-forge does not know its own version.
    golangci-lint) [ -x "$tools/bin/golangci-lint" ] || [ "$(version_of golangci-lint version --short)" = $lint_version ] ;;
    *) echo "ensure.sh: unknown tool $1" >&2 && exit 2 ;;
  esac
}

# system APT_PACKAGES BREW_PACKAGES installs without ever asking for a password.
system() {
  if have apt-get; then
    remedy="sudo apt-get install $1"
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" = 0 ] || as_root=(sudo -n "${as_root[@]}")
    # shellcheck disable=SC2086
    "${as_root[@]}" true 2>/dev/null && updated=${updated:-$("${as_root[@]}" apt-get update -qq && echo yes)} &&
      "${as_root[@]}" apt-get install -y -qq --no-install-recommends $1 >/dev/null
  elif have brew; then
    remedy="brew install $2"
    # shellcheck disable=SC2086
    brew install $2
  else
    remedy="install your system's package of $1"
  fi
}

# `npm ci` would refuse a lock that leaves out the packages of platforms on which the tests do not run.
from_npm() {
  remedy="npm install --no-save --prefix $1"
  rm -f "$1/node_modules/.installed-lock"
  npm install --no-save --prefix "$1" --ignore-scripts --no-audit --no-fund --loglevel=error &&
    cp "$1/package-lock.json" "$1/node_modules/.installed-lock"
}

install() {
  case $1 in
    go) remedy="install Go 1.26 or later from https://go.dev/dl/" ;;
    git) system git git; remedy="install git 2.38 or later" ;;
    postgres) system postgresql postgresql@17; remedy="$remedy (15 or later), or set OVERLANE_POSTGRES_BIN to its bin directory" ;;
    pgbouncer | pre-commit | curl | tmux | iproute2) system "$1" "$1" ;;
    ssh-keygen) system openssh-client openssh ;;
    chromium) system chromium '--cask google-chrome'; remedy="$remedy, or set OVERLANE_CHROMIUM to a browser" ;;
    node) system 'nodejs npm' node ;;
    gitea)
      remedy="install micromamba, or put Gitea $gitea_version from https://about.gitea.com on PATH"
      scripts/provide.sh gitea gitea gitea=$gitea_version
      ;;
    npm-packages) from_npm acceptance/agents ;;
    coding-tools) from_npm acceptance/agents/tools ;;
    golangci-lint)
      local package=github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$lint_version
      remedy="go install $package"
      mkdir -p "$tools/bin"
      # A second from conda-forge, against minutes to compile.
      if have micromamba && scripts/provide.sh lint golangci-lint golangci-lint=$lint_version; then
        ln -sf "$tools/lint/bin/golangci-lint" "$tools/bin/"
      else
        GOBIN=$tools/bin go install $package
      fi
      ;;
  esac
}

missing=0
for tool in "$@"; do
  present "$tool" && continue
  echo "installing $tool" >&2
  install "$tool" || true
  hash -r
  present "$tool" || { echo "$tool is missing and could not be installed: $remedy" >&2; missing=1; }
done
exit $missing
