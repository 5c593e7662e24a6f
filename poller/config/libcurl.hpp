#pragma once

#include <curl/curl.h>

namespace hostwalk::config {

/// The functions of libcurl that hostwalk uses.
///
/// libcurl brings some thirty libraries with it, and linking those takes longer than most queries and checks
/// do. Only a poller that posts somewhere needs it, so it is loaded when it is first used.
struct Libcurl {
  decltype(&curl_easy_init) easy_init;
  decltype(&curl_easy_cleanup) easy_cleanup;
  decltype(&curl_easy_setopt) easy_setopt;
  decltype(&curl_easy_perform) easy_perform;
  decltype(&curl_easy_getinfo) easy_getinfo;
  decltype(&curl_easy_strerror) easy_strerror;
  decltype(&curl_slist_append) slist_append;
  decltype(&curl_slist_free_all) slist_free_all;
  decltype(&curl_url) url;
  decltype(&curl_url_cleanup) url_cleanup;
  decltype(&curl_url_set) url_set;
  decltype(&curl_url_get) url_get;
  decltype(&curl_free) free;
};

/// Throws an Error if the library is not installed.
const Libcurl& libcurl();

}  // namespace hostwalk::config
