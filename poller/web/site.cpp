#include "poller/web/site.hpp"

#include "common/text.hpp"
#include "common/time_text.hpp"
#include "poller/export/exposition.hpp"

namespace hostwalk::web {
namespace {

/// A page on another site can point a name of its own at this address; it cannot do that with an address.
bool is_our_name(const std::string& header, const config::ServeSettings& settings) {
  try {
    const std::string host = lower(config::parse_address(header, "").host);
    return host == "localhost" || config::is_ip_address(host) ||
           std::ranges::any_of(settings.host_names,
                               [&](const std::string& name) { return lower(name) == host; });
  } catch (const UsageError&) {
    return false;
  }
}

/// In a time that does not tell how much of it was right.
bool is_token(std::string_view header, const std::string& token) {
  const std::string expected = "Bearer " + token;
  unsigned difference = header.size() == expected.size() ? 0 : 1;
  for (std::size_t i = 0; i < header.size(); ++i)
    difference |= static_cast<unsigned char>(header[i] ^ expected[i % expected.size()]);
  return difference == 0;
}

Response route(const Site& site, const Request& request) {
  if (!is_our_name(request.host, site.settings))
    return {403, "this Host is not ours; add it to host_names under [serve]\n"};
  if (request.method != "GET" && request.method != "HEAD")
    return {405, "hostwalk is read-only\n", {{"Allow", "GET, HEAD"}}};
  if (request.path == "/healthz") {
    const std::string trouble = site.trouble ? site.trouble() : "";
    for (const std::string& path : site.databases) storage::History{path};
    return trouble.empty() ? Response{200, "ok\n"} : Response{503, trouble + "\n"};
  }
  if (site.settings.token && !is_token(request.authorization, *site.settings.token))
    return {401, "this needs the token\n", {{"WWW-Authenticate", "Bearer"}}};
  if (request.path != "/metrics") return {404, "hostwalk serves /metrics and /healthz\n"};
  query::Fleet fleet(site.databases);
  return {
      200,
      (site.own_metrics ? site.own_metrics() : "") + exports::expose_hosts(fleet, site.max_names, unix_now()),
      {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}}};
}

}  // namespace

config::Address listen_address(const std::string& written, const config::ServeSettings& settings) {
  config::Address address =
      config::parse_address(written.starts_with(':') ? "0.0.0.0" + written : written, "--listen");
  if (address.host == "localhost") address.host = "127.0.0.1";
  if (!address.port || !config::is_ip_address(address.host))
    throw UsageError("--listen: give an IP address and a port, such as 127.0.0.1:9161");
  const bool is_loopback = address.host.starts_with("127.") || address.host == "::1";
  if (!is_loopback && !settings.token && !settings.open) {
    throw UsageError(
        "--listen: others could read every host's processes at {}; set token, or else open = true, under "
        "[serve] in the configuration",
        written);
  }
  return address;
}

Response Site::operator()(const Request& request) const {
  Response response;
  try {
    response = route(*this, request);
  } catch (const std::exception& error) {
    response = {503, printable(error.what()) + "\n"};
  }
  // A later header replaces an earlier one.
  response.headers.insert(response.headers.begin(), {{"Content-Type", "text/plain; charset=utf-8"},
                                                     {"X-Content-Type-Options", "nosniff"},
                                                     {"Content-Security-Policy", "default-src 'none'"},
                                                     {"Cache-Control", "no-store"}});
  return response;
}

}  // namespace hostwalk::web
