#include "poller/web/site.hpp"

#include "common/text.hpp"
#include "common/time_text.hpp"
#include "poller/export/exposition.hpp"
#include "poller/web/api.hpp"
#include "poller/web/assets.hpp"
#include "poller/web/gate.hpp"

namespace hostwalk::web {
namespace {

constexpr const char* kContentSecurityPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

bool is_loopback(const std::string& host) {
  return host == "::1" || (host.starts_with("127.") && config::is_ip_address(host));
}

/// A page on another site can point a name of its own at this address.
bool is_our_name(const Request& request, const config::ServeSettings& settings) {
  try {
    const std::string host = lower(config::parse_address(request.host, "").host);
    return host == "localhost" || is_loopback(host) || host == request.local_address ||
           std::ranges::any_of(settings.host_names,
                               [&](const std::string& name) { return lower(name) == host; });
  } catch (const UsageError&) {
    return false;
  }
}

Response metrics(const Site& site, const Request& request, bool with_hosts) {
  Response response{200,
                    site.own_metrics ? site.own_metrics() : "",
                    {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}}};
  if (with_hosts) {
    query::Fleet fleet(
        site.databases,
        allowance_for(request, "for so many hosts, use remote write, and scrape /metrics/poller"));
    exports::expose_hosts(fleet, site.metrics, unix_now(), response.body);
  }
  return response;
}

Response health(const Site& site) {
  std::string trouble = site.trouble ? site.trouble() : "";
  for (const std::string& path : site.databases) {
    storage::History file(path);
    if (trouble.empty()) trouble = storage::read_poller_trouble(file.connection(), unix_now());
  }
  return trouble.empty() ? Response{200, "ok\n"} : Response{503, trouble + "\n"};
}

Response route(const Site& site, const Gate& gate, const Request& request) {
  if (!is_our_name(request, site.settings))
    return {403, "this Host is not ours; add it to host_names under [serve]\n"};
  if (request.method != "GET" && request.method != "HEAD")
    return {405, "hostwalk is read-only\n", {{"Allow", "GET, HEAD"}}};
  if (request.path == "/healthz") return health(site);
  if (!gate.admits(request) && request.was_held)
    return {429,
            "the password is wrong, and so were several others from this address; reload to try again\n",
            {{"Retry-After", "5"}}};
  if (!gate.admits(request)) {
    return {401,
            "this needs the password, under any user name, or the token\n",
            {{"WWW-Authenticate", R"(Basic realm="hostwalk", charset="UTF-8")"}}};
  }
  if (request.path == "/metrics") return metrics(site, request, true);
  if (request.path == "/metrics/poller" && site.own_metrics) return metrics(site, request, false);
  if (request.path.starts_with("/api/")) return answer_query(site.databases, request);
  for (const Asset& asset : assets()) {
    if (asset.path == request.path)
      return {200, std::string(asset.bytes), {{"Content-Type", std::string(asset.type)}}};
  }
  return {404, "hostwalk serves /, /api/v1/, /metrics and /healthz, and a poller also /metrics/poller\n"};
}

class SiteHandler final : public Handler {
 public:
  explicit SiteHandler(Site site) : site_(std::move(site)), gate_(site_.settings) {}

  std::chrono::milliseconds wait_for(const Request& request) override { return gate_.wait_for(request); }

  Response answer(const Request& request) const override {
    Response response;
    try {
      response = route(site_, gate_, request);
    } catch (const std::exception& error) {
      response = {503, printable(error.what()) + "\n"};
    }
    // A later header replaces an earlier one.
    response.headers.insert(response.headers.begin(), {{"Content-Type", "text/plain; charset=utf-8"},
                                                       {"X-Content-Type-Options", "nosniff"},
                                                       {"Content-Security-Policy", kContentSecurityPolicy},
                                                       {"Referrer-Policy", "no-referrer"},
                                                       {"Cache-Control", "no-store"}});
    if (std::string cookie = gate_.cookie_for(request); !cookie.empty())
      response.headers.emplace_back("Set-Cookie", std::move(cookie));
    return response;
  }

 private:
  Site site_;
  Gate gate_;
};

}  // namespace

config::Address listen_address(const std::string& written, const config::ServeSettings& settings) {
  config::Address address =
      config::parse_address(written.starts_with(':') ? "0.0.0.0" + written : written, "--listen");
  if (address.host == "localhost") address.host = "127.0.0.1";
  if (!address.port || !config::is_ip_address(address.host))
    throw UsageError("--listen: give an IP address and a port, such as 127.0.0.1:9161");
  if (!is_loopback(address.host) && !settings.token && !settings.password && !settings.open) {
    throw UsageError(
        "--listen: others could read every host's processes at {}; set token or password, or else open = "
        "true, under "
        "[serve] in the configuration",
        written);
  }
  return address;
}

std::unique_ptr<Handler> handler_for(Site site) { return std::make_unique<SiteHandler>(std::move(site)); }

}  // namespace hostwalk::web
