# shellcheck shell=bash
# Sourced by every script: moves to the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source scripts/lib/packages.sh

# configure PRESET [CMAKE_OPTION...]: quiet unless it fails.
configure() {
  local output
  output=$(cmake --preset "$@" 2>&1) || {
    echo "$output" >&2
    return 1
  }
}

# The browser tests and the page's linters. Any Node.js from 18 on will do.
need_node_modules() {
  command -v npm >/dev/null || need npm=npm
  [[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --no-audit --no-fund --ignore-scripts >&2
}

# build_with_tests PRESET [TARGET...]
build_with_tests() {
  need "${build_packages[@]}" "${test_packages[@]}"
  configure "$1" -DHOSTWALK_TESTS=ON
  cmake --build --preset "$1" --parallel "$(nproc)" -- "${@:2}"
}
