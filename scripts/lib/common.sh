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
  # When a folder's compiler changes, CMake starts afresh and drops all other settings.
  [[ $output != *"require your cache to be deleted"* ]] || cmake --preset "$@" >/dev/null
}

# with_huge_pages COMMAND...: compilers and the linter allocate much, and spend less time on page faults this way.
with_huge_pages() {
  GLIBC_TUNABLES=glibc.malloc.hugetlb=1 "$@"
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
  with_huge_pages cmake --build --preset "$1" --parallel "$(nproc)" -- "${@:2}"
}
