#pragma once

#include <cstdint>
#include <random>
#include <string>

/// The data of the store's benchmark. It uses nothing of hostwalk's, so that older releases can be given the
/// same.
namespace hostwalk::bench::made_up {

inline constexpr std::int64_t kHosts = 200;
inline constexpr std::int64_t kNames = 140;

inline std::string host_name(std::int64_t host) { return "host" + std::to_string(host); }
inline std::string process_name(std::int64_t name) { return "service-" + std::to_string(name); }

struct NameFigures {
  std::int64_t cpu_cs, mem_kib, count;
};

/// One host's polls, the same in every run.
class Host {
 public:
  explicit Host(std::int64_t number) : number_(number), random_(number) {}

  /// Call it for each name of each poll, in order. A sixth of the names are busy: at each poll they use a
  /// random amount of CPU, and their memory is anywhere within 16 MiB.
  NameFigures next(std::int64_t name) {
    NameFigures figures{0, 2000 + name * 1499, 1 + name % 3};
    if (name % 6 != 0) return figures;
    figures.cpu_cs = 1 + below(20 + 10 * name + number_);
    figures.mem_kib += 4 * below(4096);
    return figures;
  }

 private:
  std::int64_t below(std::int64_t end) { return static_cast<std::int64_t>(random_() >> 1) % end; }

  std::int64_t number_;
  std::mt19937_64 random_;
};

/// The times of some days of one-minute polls that end at `end`.
template <typename Visit>
void each_round(std::int64_t end, std::int64_t days, Visit visit) {
  for (std::int64_t time = end - days * 86'400 + 60; time <= end; time += 60) visit(time);
}

}  // namespace hostwalk::bench::made_up
