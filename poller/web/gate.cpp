#include "poller/web/gate.hpp"

#include <random>

#include "common/log.hpp"
#include "common/text.hpp"

namespace hostwalk::web {
namespace {

constexpr std::chrono::milliseconds kTurn(1000);
constexpr int kFreeGuesses = 5;
/// The server has only so many connections, so that also bounds the guesses of those who ask side by side.
constexpr std::chrono::milliseconds kLongestWait(5000);
constexpr std::size_t kMostAddressesKept = 10'000;

/// In a time that does not tell how much of it was right.
bool is_secret(std::string_view given, const std::optional<std::string>& secret) {
  if (!secret) return false;
  unsigned difference = given.size() == secret->size() ? 0 : 1;
  for (std::size_t i = 0; i < given.size(); ++i)
    difference |= static_cast<unsigned char>(given[i] ^ (*secret)[i % secret->size()]);
  return difference == 0;
}

}  // namespace

Gate::Gate(const config::ServeSettings& settings) : token_(settings.token), password_(settings.password) {
  std::random_device random;
  cookie_ = fmt::format("hostwalk={:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

bool Gate::admits(const Request& request) const {
  return (!token_ && !password_) || is_secret(request.secret, token_) || is_secret(request.secret, password_);
}

bool Gate::has_cookie(const Request& request) const {
  return std::ranges::any_of(split(request.cookies, "; "),
                             [&](std::string_view each) { return is_secret(each, cookie_); });
}

std::string Gate::cookie_for(const Request& request) const {
  return is_secret(request.secret, password_) && !has_cookie(request)
             ? cookie_ + "; Path=/; HttpOnly; SameSite=Lax"
             : "";
}

std::chrono::milliseconds Gate::wait_for(const Request& request) {
  const std::chrono::milliseconds none{};
  // A browser's first request has no password, and is no guess.
  if ((!token_ && !password_) || request.secret.empty() || is_secret(request.secret, token_) ||
      (has_cookie(request) && admits(request)))
    return none;
  const std::scoped_lock lock(mutex_);
  const auto now = request.received;
  if (paid_until_.size() >= kMostAddressesKept)
    std::erase_if(paid_until_, [&](const auto& entry) { return entry.second <= now; });
  // With guesses from ever more addresses, the further ones share their turns.
  const bool has_room = paid_until_.size() < kMostAddressesKept || paid_until_.contains(request.client);
  auto& paid_until = paid_until_[has_room ? request.client : ""];
  paid_until = std::max(paid_until, now);
  const auto wait =
      std::chrono::ceil<std::chrono::milliseconds>(paid_until - now) - (kFreeGuesses - 1) * kTurn;
  if (!admits(request)) {
    if (wait < kLongestWait) paid_until += kTurn;
    if (wait > none)
      log::warn_once("wrong passwords",
                     fmt::format("{} keeps giving wrong passwords, and is slowed down", request.client));
  }
  return std::clamp(wait, none, kLongestWait);
}

}  // namespace hostwalk::web
