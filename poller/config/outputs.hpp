#pragma once

#include "model/poll_record.hpp"
#include "poller/config/address.hpp"
#include "poller/config/auth.hpp"

/// The settings of all that leaves the poller, or is served by it.
namespace hostwalk::config {

struct HttpTarget {
  std::string url;
  std::optional<std::string> bearer_token, user, password, ca_file;

  bool operator==(const HttpTarget&) const = default;
};

/// A `[[notify]]` table: one of the three ways.
struct Notifier {
  enum class Format { json, slack, teams, alertmanager };

  std::optional<HttpTarget> webhook;
  Format format = Format::json;
  std::chrono::milliseconds gather = std::chrono::seconds(30);
  std::vector<std::string> command;
  std::string snmp_host;
  std::uint16_t snmp_port = 162;
  snmp::Credentials credentials;
  /// Tells it from the others, and stays when its credentials change. Not for the log.
  std::string identity;
  std::string title;  ///< for the log: no secrets

  // It gets only the alerts that pass all three. An empty list passes all.
  std::vector<std::string> hosts, tags;
  std::vector<Severity> severities;

  bool wants(const HostLabel& host, Severity severity) const;
  bool operator==(const Notifier&) const = default;
};

struct ServeSettings {
  std::optional<std::string> listen, token, password;
  bool open = false;  ///< may listen beyond loopback without a token or a password
  std::vector<std::string> host_names;

  bool operator==(const ServeSettings&) const = default;
};

/// Which series go to Prometheus.
struct MetricsSettings {
  std::size_t max_names =
      0;                  ///< with series of their own on one host, and as many users and services; 0: all
  bool commands = false;  ///< their labels have no bound

  bool operator==(const MetricsSettings&) const = default;
};

struct Outputs {
  std::vector<Notifier> notifiers;
  HttpTarget remote_write;  ///< without a URL, none
  MetricsSettings metrics;
  ServeSettings serve;

  bool operator==(const Outputs&) const = default;
};

Outputs read_outputs(const ConfigTable& config, const std::map<std::string, Auth>& auth_tables);

/// Only `metrics` and `serve`, so that a server needs none of the poller's secrets.
Outputs read_served_outputs(const ConfigTable& config);

/// Throws a UsageError that names `what`, and does not quote the URL, which may hold a secret.
std::string checked_url(std::string url, std::string_view what);

/// Scheme, host and port: all of a URL that is safe to log.
std::string url_origin(const std::string& url);

/// A receiver's reply may repeat the URL's path and query, or the credentials. This masks them.
std::string without_secrets(std::string reply, const HttpTarget& target);

/// What tells one destination from another, whatever the password. Not for the log: paths hold tokens.
std::string url_without_credentials(const std::string& url);

}  // namespace hostwalk::config
