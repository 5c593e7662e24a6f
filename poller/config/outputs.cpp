#include "poller/config/outputs.hpp"

#include <memory>

#include "common/error.hpp"
#include "common/text.hpp"
#include "poller/alerts/watches.hpp"
#include "poller/config/libcurl.hpp"

namespace hostwalk::config {
namespace {

/// Empty if the URL is not valid.
std::string url_part(const std::string& url, CURLUPart part) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(libcurl().url(), libcurl().url_cleanup);
  char* text = nullptr;
  if (libcurl().url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK ||
      libcurl().url_get(parsed.get(), part, &text, CURLU_DEFAULT_PORT) != CURLUE_OK)
    return {};
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, libcurl().free);
  return text;
}

std::optional<std::string> header_secret(const ConfigTable& table, const std::string& key) {
  auto secret = read_secret(table, key);
  if (secret && (secret->empty() || printable(*secret) != *secret))
    throw UsageError("{}: '{}' is empty, or has a control character", table.where(key), key);
  return secret;
}

HttpTarget read_http_target(const ConfigTable& table, const std::optional<std::string>& url) {
  HttpTarget target{url ? checked_url(*url, table.where()) : "", header_secret(table, "bearer_token"),
                    table.text("user"), header_secret(table, "password"), table.path("ca_file")};
  if (target.bearer_token && target.user)
    throw UsageError("{}: give either bearer_token, or user and password", table.where());
  if (target.user.has_value() != target.password.has_value())
    throw UsageError("{}: user and password go together", table.where());
  return target;
}

void read_format(const ConfigTable& table, Notifier& notifier) {
  constexpr std::array<std::string_view, 4> kFormats{"json", "slack", "teams", "alertmanager"};
  const std::string format = table.text("format").value_or("json");
  const auto* const found = std::ranges::find(kFormats, lower(format));
  if (found == kFormats.end())
    throw UsageError("{}: '{}' is not json, slack, teams or alertmanager", table.where("format"), format);
  notifier.format = static_cast<Notifier::Format>(found - kFormats.begin());
  if (notifier.format != Notifier::Format::json && !notifier.webhook)
    throw UsageError("{}: only a webhook has a format", table.where("format"));
  if (const auto gather = table.duration("gather", {})) {
    if (notifier.format != Notifier::Format::slack && notifier.format != Notifier::Format::teams)
      throw UsageError("{}: only the formats slack and teams gather alerts", table.where("gather"));
    if (*gather > std::chrono::hours(1)) throw UsageError("{}: gather is at most 1h", table.where("gather"));
    notifier.gather = *gather;
  }
  // Its address is enough, as in Prometheus's own configuration.
  if (notifier.format == Notifier::Format::alertmanager) {
    std::string& url = notifier.webhook->url;
    if (!contains(url, "/api/v2/alerts") && !contains(url, "?"))
      url += url.ends_with('/') ? "api/v2/alerts" : "/api/v2/alerts";
  }
}

Notifier read_notifier(const ConfigTable& table, const std::map<std::string, Auth>& auth_tables) {
  table.allow_only({"webhook", "webhook_file", "webhook_env", "bearer_token", "bearer_token_file",
                    "bearer_token_env", "user", "password", "password_file", "password_env", "ca_file",
                    "command", "snmp", "auth", "format", "gather", "hosts", "tags", "severities"});
  Notifier notifier{
      .command = table.texts("command"), .hosts = table.texts("hosts"), .tags = table.texts("tags")};
  for (const std::string& severity : table.texts("severities"))
    notifier.severities.push_back(alerts::parse_severity(severity, table.where("severities")));
  const auto webhook = read_secret(table, "webhook");
  const auto receiver = table.text("snmp");
  if ((webhook ? 1 : 0) + (receiver ? 1 : 0) + (notifier.command.empty() ? 0 : 1) != 1)
    throw UsageError("{}: give one of webhook, command and snmp", table.where());
  if (webhook) notifier.webhook = read_http_target(table, webhook);
  read_format(table, notifier);
  if (!receiver) return notifier;

  const Address address = parse_address(*receiver, table.where("snmp"));
  notifier.snmp_host = address.host;
  notifier.snmp_port = address.port.value_or(notifier.snmp_port);
  if (const auto name = table.text("auth"))
    notifier.credentials = complete(find_auth(auth_tables, *name, table.where("auth")), table.where("auth"));
  if (notifier.credentials.version == snmp::Version::v1)
    throw UsageError("{}: notifications need SNMPv2c or v3", table.where("auth"));
  return notifier;
}

std::string destination_of(const Notifier& notifier) {
  if (notifier.webhook) return url_without_credentials(notifier.webhook->url);
  return notifier.command.empty() ? with_port(notifier.snmp_host, notifier.snmp_port)
                                  : join(notifier.command, "\n");
}

}  // namespace

bool Notifier::wants(const HostLabel& host, Severity severity) const {
  return any_matches(hosts, {&host.name, 1}) && any_matches(tags, host.tags) &&
         (severities.empty() || std::ranges::count(severities, severity) > 0);
}

std::string without_secrets(std::string reply, const HttpTarget& target) {
  constexpr std::size_t kShortestToken = 8;  // so that words such as "api" stay
  const std::string rest = url_part(target.url, CURLUPART_PATH) + "?" + url_part(target.url, CURLUPART_QUERY);
  std::vector<std::string> secrets{target.bearer_token.value_or(""), target.password.value_or(""),
                                   url_part(target.url, CURLUPART_PASSWORD)};
  for (const std::string_view part : split(rest, "/?&=")) {
    if (part.size() >= kShortestToken) secrets.emplace_back(part);
  }
  for (const std::string& secret : secrets) {
    for (std::size_t at = 0; !secret.empty() && (at = reply.find(secret, at)) != std::string::npos; at += 3)
      reply.replace(at, secret.size(), "***");
  }
  return reply;
}

std::string checked_url(std::string url, std::string_view what) {
  const std::string scheme = url_part(url, CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https")
    throw UsageError("{}: the URL is not of the form http://HOST/PATH or https://HOST/PATH", what);
  return url;
}

std::string url_origin(const std::string& url) {
  return fmt::format("{}://{}:{}", url_part(url, CURLUPART_SCHEME), url_part(url, CURLUPART_HOST),
                     url_part(url, CURLUPART_PORT));
}

std::string url_without_credentials(const std::string& url) {
  return fmt::format("{}{}?{}", url_origin(url), url_part(url, CURLUPART_PATH),
                     url_part(url, CURLUPART_QUERY));
}

Outputs read_outputs(const ConfigTable& config, const std::map<std::string, Auth>& auth_tables) {
  Outputs outputs = read_served_outputs(config);
  // One address can stand for several receivers, which differ only in their credentials.
  std::map<std::string, int> uses;
  const std::vector<ConfigTable> tables = config.tables("notify");
  for (const ConfigTable& table : tables) {
    Notifier& notifier = outputs.notifiers.emplace_back(read_notifier(table, auth_tables));
    const std::string destination = destination_of(notifier);
    notifier.identity = fmt::format("{} {}", ++uses[destination], destination);
    notifier.title =
        notifier.webhook ? url_origin(notifier.webhook->url) : destination.substr(0, destination.find('\n'));
    // Slack's hooks differ only in their secret paths.
    if (tables.size() > 1) notifier.title += fmt::format(" ([[notify]] {})", outputs.notifiers.size());
  }

  const ConfigTable remote = config.table("remote_write");
  remote.allow_only({"url", "bearer_token", "bearer_token_file", "bearer_token_env", "user", "password",
                     "password_file", "password_env", "ca_file"});
  outputs.remote_write = read_http_target(remote, remote.text("url"));

  return outputs;
}

Outputs read_served_outputs(const ConfigTable& config) {
  Outputs outputs;
  const ConfigTable metrics = config.table("metrics");
  metrics.allow_only({"max_names", "commands"});
  outputs.metrics.max_names = metrics.number("max_names", 0, 100'000).value_or(0);
  outputs.metrics.commands = metrics.flag("commands").value_or(false);

  const ConfigTable serve = config.table("serve");
  serve.allow_only({"listen", "token", "token_file", "token_env", "password", "password_file", "password_env",
                    "open", "host_names"});
  outputs.serve = {serve.text("listen"), header_secret(serve, "token"), header_secret(serve, "password"),
                   serve.flag("open").value_or(false), serve.texts("host_names")};
  return outputs;
}

}  // namespace hostwalk::config
