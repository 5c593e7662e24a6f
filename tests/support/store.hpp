#pragma once

#include "common/report.hpp"
#include "poller/query/query.hpp"
#include "storage/write/writer.hpp"
#include "tests/support/programs.hpp"

namespace hostwalk::test {

/// 2026-12-24 00:00 UTC.
inline constexpr UnixTime kMidnight = 1'798'070'400;

/// A whole, successful poll of a host with four CPUs that measured `elapsed_cs`.
PollRecord poll_of(const std::string& host, UnixTime time, OptionalInt elapsed_cs, std::vector<Sample> names);
PollRecord failed_poll(const std::string& host, UnixTime time);

Report run_query(const Words& paths, std::string_view command, const query::Parameters& parameters,
                 UnixTime now);

/// A database that the real writer fills and the real queries read, in this process.
class Store : public Hostwalk {
 public:
  /// As the poller does, it writes in batches, and between them packs the hosts whose turn has come.
  void write(const std::vector<PollRecord>& records);
  storage::Writer& writer();
  void expire(const storage::Retention& retention) {
    while (writer().tidy(retention, now)) {
    }
  }
  void close() { writer_.reset(); }

  Report report(std::string_view command, const query::Parameters& parameters = {}) const {
    return run_query({db()}, command, parameters, now);
  }
  Rows ask(std::string_view command, const query::Parameters& parameters = {}) const;

  UnixTime now = kMidnight + 3600;

 private:
  std::optional<storage::Writer> writer_;
};

/// "@EPOCH"
std::string at(UnixTime time);

}  // namespace hostwalk::test
