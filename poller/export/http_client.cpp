#include "poller/export/http_client.hpp"

#include "common/error.hpp"
#include "common/text.hpp"
#include "model/process_name.hpp"
#include "poller/config/libcurl.hpp"

namespace hostwalk::exports {
namespace {

using config::libcurl;

std::size_t keep_start(char* bytes, std::size_t /*one*/, std::size_t length, void* text) {
  constexpr std::size_t kMostKept = 4096;  // well beyond what is shown, so that no secret is cut in two
  auto& kept = *static_cast<std::string*>(text);
  kept.append(bytes, std::min(length, kMostKept - kept.size()));
  return length;
}

int is_cancelled(void* flag, curl_off_t /*unused*/, curl_off_t /*unused*/, curl_off_t /*unused*/,
                 curl_off_t /*unused*/) {
  return *static_cast<const std::atomic<bool>*>(flag) ? 1 : 0;
}

}  // namespace

struct HttpClient::Handles {
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers{nullptr, libcurl().slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl{libcurl().easy_init(), libcurl().easy_cleanup};

  void add_header(const std::string& line) {
    headers.reset(libcurl().slist_append(headers.release(), line.c_str()));
  }
};

HttpClient::HttpClient(const config::HttpTarget& target, const std::vector<std::string>& headers)
    : handles_(std::make_unique<Handles>()), target_(target), origin_(config::url_origin(target.url)) {
  CURL* const curl = handles_->curl.get();
  for (const std::string& header : headers) handles_->add_header(header);
  handles_->add_header("Expect:");
  if (target.bearer_token) handles_->add_header("Authorization: Bearer " + *target.bearer_token);
  if (target.user) libcurl().easy_setopt(curl, CURLOPT_USERNAME, target.user->c_str());
  if (target.password) libcurl().easy_setopt(curl, CURLOPT_PASSWORD, target.password->c_str());
  if (target.ca_file) libcurl().easy_setopt(curl, CURLOPT_CAINFO, target.ca_file->c_str());
  libcurl().easy_setopt(curl, CURLOPT_URL, target.url.c_str());
  libcurl().easy_setopt(curl, CURLOPT_HTTPHEADER, handles_->headers.get());
  libcurl().easy_setopt(curl, CURLOPT_USERAGENT, "hostwalk/" HOSTWALK_VERSION);
  libcurl().easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  libcurl().easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 5L);
  libcurl().easy_setopt(curl, CURLOPT_TIMEOUT, 10L);
  libcurl().easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_start);
  libcurl().easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  libcurl().easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_cancelled);
}

HttpClient::~HttpClient() = default;

std::optional<HttpClient::Refusal> HttpClient::post(const std::string& body,
                                                    const std::atomic<bool>& cancelled) {
  CURL* const curl = handles_->curl.get();
  std::string answer;
  libcurl().easy_setopt(curl, CURLOPT_POSTFIELDS, body.data());
  libcurl().easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  libcurl().easy_setopt(curl, CURLOPT_WRITEDATA, &answer);
  libcurl().easy_setopt(curl, CURLOPT_XFERINFODATA, &cancelled);
  if (const CURLcode code = libcurl().easy_perform(curl); code != CURLE_OK)
    throw Error("{}", libcurl().easy_strerror(code));
  long status = 0;
  libcurl().easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (status / 100 == 3)
    throw Error("HTTP status {}; redirects are not followed, so give the final URL", status);
  if (status / 100 == 2) return std::nullopt;
  constexpr std::size_t kMostShown = 200;
  const std::string reply = limited_utf8(trim(config::without_secrets(answer, target_)), kMostShown);
  Refusal refusal{status, fmt::format("HTTP status {}{}{}", status, reply.empty() ? "" : ": ", reply)};
  if (status == 429 || status / 100 != 4) throw Error("{}", refusal.text);
  return refusal;
}

}  // namespace hostwalk::exports
