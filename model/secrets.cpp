#include "model/secrets.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "common/text.hpp"

namespace hostwalk {
namespace {

constexpr std::string_view kMask = "***";

/// The options of one letter with which well-known programs take a secret: mysql and sshpass -p, sqlcmd -P,
/// redis-cli -a, ldapsearch -w, curl -u, -H and -d, smbclient -U, openssl -k, and Net-SNMP's -c, -A and -X.
constexpr std::string_view kSecretLetters = "pPawuUHdkcAX";

bool names_secret(std::string_view key) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"pass", "pw", "secret", "token", "key", "auth", "cred", "bearer",
                                       "cookie", "community", "signature", "private"});
  const std::string name = lower(key);
  return std::ranges::any_of(kWords, [&](std::string_view word) { return contains(name, word); });
}

/// The place of the '=' or ':' that ends the first key that names a secret.
std::size_t end_of_secret_key(std::string_view word) {
  for (std::size_t end = word.find_first_of("=:"); end != std::string_view::npos;
       end = word.find_first_of("=:", end + 1)) {
    const std::string_view before = word.substr(0, end);
    if (names_secret(before.substr(before.find_last_of("=:;,&?/") + 1))) return end;
  }
  return std::string_view::npos;
}

/// A long run of letters and digits, as in an API key.
bool looks_random(std::string_view word) {
  constexpr std::size_t kShortest = 20;
  const auto is_digit = [](unsigned char c) { return std::isdigit(c) != 0; };
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0; };
  return !word.starts_with('/') && std::ranges::any_of(split(word, "/\\.:=,; "), [&](std::string_view part) {
    return part.size() >= kShortest && std::ranges::count_if(part, is_digit) >= 2 &&
           std::ranges::any_of(part, is_letter);
  });
}

bool is_secret_letter(std::string_view word) {
  return word.size() >= 2 && word[0] == '-' && contains(kSecretLetters, word.substr(1, 1)) && word != "-cp" &&
         word != "-classpath";
}

/// Whether the word that follows this one is a secret.
bool announces_next_word(std::string_view word) {
  if (contains(word, "=") || word.find('/', 1) != std::string_view::npos) return false;
  if (word.starts_with("--"))
    return names_secret(word) || word.ends_with("-user") || word == "--header" || word.starts_with("--data");
  // Letters may be run together, as in `curl -sSu`, and then the last one takes the value.
  const bool is_letters = word.starts_with('-') && word.size() >= 2 && word.size() <= 5;
  if (is_letters && contains(kSecretLetters, word.substr(word.size() - 1)) &&
      (word.size() == 2 || !is_secret_letter(word)) && word != "-cp")
    return true;
  return names_secret(word) && (word.starts_with('-') || !contains(word, "."));
}

/// An '@' that belongs to a path, as in node_modules/@angular/cli or ws/job@tmp/run.sh.
bool is_in_path(std::string_view word, std::size_t at) {
  const std::string_view rest = word.substr(at);
  return !contains(word, ":") && (word.substr(0, at).ends_with('/') || rest.starts_with("@tmp/") ||
                                  (contains(rest, "/") && std::ranges::count(word.substr(0, at), '/') > 1));
}

}  // namespace

bool announces_secret(std::string_view option) {
  return contains(option, "=") ? end_of_secret_key(option) != std::string_view::npos
                               : option.starts_with('-') && names_secret(option);
}

std::string mask_within_word(std::string_view word) {
  std::string text(word);
  // Credentials end at the last '@': in a URL, in user:password@tcp(host), and in Oracle's user/password@db.
  if (const std::size_t at = text.rfind('@'); at != std::string::npos && !is_in_path(word, at)) {
    const std::size_t scheme = text.find("://");
    const std::size_t start =
        scheme < at ? scheme + 2 : text.find_first_of(text.starts_with('/') ? ":" : ":/");
    if (start < at) text.replace(start + 1, at - start - 1, kMask);
  }
  // The value may itself hold any separator, so the mask goes to the end of the word.
  if (const std::size_t end = end_of_secret_key(text); end != std::string::npos)
    text.replace(end + 1, std::string::npos, kMask);
  return text;
}

std::vector<std::string> mask_secrets(std::span<const std::string_view> arguments, bool was_split) {
  std::vector<std::string> words;
  bool next_is_secret = false;
  bool secret_may_go_on = false;
  for (const std::string_view word : arguments) {
    if (std::exchange(next_is_secret, false)) {
      words.emplace_back(kMask);
      // The option had no value after all, as in `mysql -p --password SECRET`.
      next_is_secret =
          word.starts_with('-') && !contains(word, "=") && (names_secret(word) || is_secret_letter(word));
      secret_may_go_on = was_split;
      continue;
    }
    if (secret_may_go_on && !word.starts_with('-')) continue;

    std::string masked = mask_within_word(word);
    const bool is_bare = word.find_first_of("=/") == std::string_view::npos;
    if (is_secret_letter(word) && word.size() > 2 && !(is_bare && word.starts_with("-pass"))) {
      masked = std::string(word.substr(0, 2)).append(kMask);
    } else if (looks_random(masked)) {
      const std::size_t equals = word.starts_with('-') ? masked.find('=') : std::string::npos;
      masked.replace(equals + 1, std::string::npos, kMask);
    }
    next_is_secret = announces_next_word(word);
    secret_may_go_on = was_split && masked.ends_with(kMask);
    words.push_back(std::move(masked));
  }
  return words;
}

}  // namespace hostwalk
