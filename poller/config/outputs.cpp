#include "poller/config/outputs.hpp"

#include <memory>

#include "common/error.hpp"
#include "common/text.hpp"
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

Notifier read_notifier(const ConfigTable& table, const std::map<std::string, Auth>& auth_tables) {
  table.allow_only({"webhook", "webhook_file", "webhook_env", "bearer_token", "bearer_token_file",
                    "bearer_token_env", "user", "password", "password_file", "password_env", "ca_file",
                    "command", "snmp", "auth"});
  Notifier notifier{.command = table.texts("command")};
  const auto webhook = read_secret(table, "webhook");
  const auto receiver = table.text("snmp");
  if ((webhook ? 1 : 0) + (receiver ? 1 : 0) + (notifier.command.empty() ? 0 : 1) != 1)
    throw UsageError("{}: give one of webhook, command and snmp", table.where());
  if (webhook) notifier.webhook = read_http_target(table, webhook);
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
  for (const ConfigTable& table : config.tables("notify")) {
    Notifier& notifier = outputs.notifiers.emplace_back(read_notifier(table, auth_tables));
    const std::string destination = destination_of(notifier);
    notifier.identity = fmt::format("{} {}", ++uses[destination], destination);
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
