# shellcheck shell=bash
# Debian 12's packages for each job, and `need`, which installs those that are missing.
# Each entry is PACKAGE=PROOF: a command or a header that shows it is there on any system.
# shellcheck disable=SC2034  # the lists are for the scripts that source this file

build_packages=(
  'g++=c++' cmake=cmake ninja-build=ninja pkgconf=pkg-config ccache=
  libsnmp-dev=net-snmp/net-snmp-config.h libsqlite3-dev=sqlite3.h libmnl-dev=libmnl/libmnl.h
  libboost1.81-dev=boost/asio.hpp libboost-json1.81-dev=boost/json.hpp libboost-url1.81-dev=boost/url.hpp
  nlohmann-json3-dev=nlohmann/json.hpp libyaml-dev=yaml.h libexpat1-dev=expat.h libssl-dev=openssl/evp.h
  libcli11-dev=CLI/CLI.hpp libtomlplusplus-dev=toml++/toml.h libfmt-dev=fmt/core.h
  libspdlog-dev=spdlog/spdlog.h libprotozero-dev=protozero/pbf_writer.hpp
  libcurl4-openssl-dev=curl/curl.h libsnappy-dev=snappy.h libxxhash-dev=xxhash.h libmimalloc-dev=mimalloc.h libjs-dygraphs=
)
demo_packages=(snmpd=snmpd python3=python3)
test_packages=(
  libgtest-dev=gtest/gtest.h snmpd=snmpd snmp=snmpwalk sqlite3=sqlite3
  tzdata= curl=curl util-linux=setpriv mount=mount snmpsim=snmpsimd smitools=smidump erlang-snmp=
  snmptrapd=snmptrapd python3=python3 prometheus-alertmanager=prometheus-alertmanager prometheus=promtool victoria-metrics=victoria-metrics openssl=openssl
  chromium=chromium nginx-light=nginx systemd=systemd-analyze nagios-snmp-plugins= prometheus-snmp-exporter=prometheus-snmp-exporter
)
lint_packages=(
  clang-format-19=clang-format-19 clang-tidy-22=clang-tidy-22 shellcheck=shellcheck smitools=smilint erlang-snmp=
)
debian_packages=(build-essential= debhelper=dh lintian=lintian)
sanitize_packages=(clang-19=clang++-19 libclang-rt-19-dev= llvm-19=llvm-symbolizer-19)
bench_packages=(collectd-core=collectd)

PATH=$PATH:/usr/sbin:/sbin

is_debian_12() {
  grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release
}

is_installed() {
  local package=${1%%=*} proof=${1#*=}
  if is_debian_12; then
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]]
  elif [[ $proof == *.h || $proof == *.hpp ]]; then
    echo "#include <$proof>" | c++ -std=c++20 -E -x c++ - >/dev/null 2>&1
  else
    [[ -z $proof ]] || command -v "$proof" >/dev/null
  fi
}

need() {
  local entry missing=() as_root=()
  for entry in "$@"; do
    is_installed "$entry" || missing+=("${entry%%=*}")
  done
  ((${#missing[@]} > 0)) || return 0
  if ! is_debian_12; then
    echo "Please install what Debian 12 calls: ${missing[*]}" >&2
    return 1
  fi
  if ((EUID != 0)); then
    as_root=(sudo)
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
  fi
  echo "Installing: ${missing[*]}" >&2
  # The scripts start servers of their own. SYSTEMD_OFFLINE keeps the packages from starting the system's now.
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive SYSTEMD_OFFLINE=1 apt-get -qq -o DPkg::Lock::Timeout=300)
  "${apt[@]}" update >&2
  "${apt[@]}" install --no-install-recommends "${missing[@]}" >/dev/null
}
