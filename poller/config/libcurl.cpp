#include "poller/config/libcurl.hpp"

#include <dlfcn.h>

#include "common/error.hpp"

namespace hostwalk::config {
namespace {

Libcurl load_libcurl() {
  void* const library = dlopen("libcurl.so.4", RTLD_NOW);
  if (library == nullptr) throw Error("webhooks and remote write need libcurl: {}", dlerror());
  const auto find = [&]<typename Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(library, name));
    if (function == nullptr) throw Error("libcurl is too old: it lacks {}", name);
  };
  Libcurl curl{};
  find(curl.easy_init, "curl_easy_init");
  find(curl.easy_cleanup, "curl_easy_cleanup");
  find(curl.easy_setopt, "curl_easy_setopt");
  find(curl.easy_perform, "curl_easy_perform");
  find(curl.easy_getinfo, "curl_easy_getinfo");
  find(curl.easy_strerror, "curl_easy_strerror");
  find(curl.slist_append, "curl_slist_append");
  find(curl.slist_free_all, "curl_slist_free_all");
  find(curl.url, "curl_url");
  find(curl.url_cleanup, "curl_url_cleanup");
  find(curl.url_set, "curl_url_set");
  find(curl.url_get, "curl_url_get");
  find(curl.free, "curl_free");
  return curl;
}

}  // namespace

const Libcurl& libcurl() {
  static const Libcurl functions = load_libcurl();
  return functions;
}

}  // namespace hostwalk::config
