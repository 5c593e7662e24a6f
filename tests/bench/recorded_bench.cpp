// The size of the store on real data: an hour of the processes of the machine that runs this.
#include <filesystem>

#include "common/file.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"
#include "storage/read/feed.hpp"
#include "tests/bench/bench.hpp"
#include "tests/bench/made_up_fleet.hpp"
#include "tests/bench/victoria_metrics.hpp"
#include "tests/support/snmpd.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::bench {
namespace {

using namespace test;

/// The polls of a file that has one host, moved in time to begin at `start`.
std::vector<PollRecord> read_recording(const std::string& path, UnixTime start) {
  storage::Feed feed(path);
  std::vector<storage::Feed::HostPoll> earlier;
  std::vector<PollRecord> polls;
  const auto recorded = feed.polls_after(0, 1'000'000, earlier);
  for (const auto& [host, slice] : recorded) {
    PollRecord& poll = polls.emplace_back(
        poll_of(host, start + slice.time - recorded.front().slice.time, slice.poll->elapsed_cs, {}));
    poll.memory = memory_of(slice.fullest);
    if (const auto detail = detail_of(slice.fullest))
      poll.detail = std::make_shared<const MemoryDetail>(*detail);
    for (const Usage& usage : slice.names()) {
      if (usage.label == kHostTotal) continue;
      const Tally& cpu = usage.tallies[kCpu];
      poll.names.emplace_back(feed.label(usage.label), cpu.high ? OptionalInt(cpu.total) : std::nullopt,
                              usage.tallies[kMem].high, usage.tallies[kCount].high.value_or(0));
    }
  }
  return polls;
}

std::vector<NameSeries> series_of(const std::vector<PollRecord>& polls) {
  std::vector<NameSeries> all;
  std::map<std::string, std::size_t> places;
  for (const PollRecord& poll : polls) {
    for (const Sample& sample : poll.names) {
      const auto [place, is_new] = places.try_emplace(sample.label, all.size());
      if (is_new) all.push_back({made_up::process_name(std::ssize(all))});
      NameSeries& series = all[place->second];
      series.times.push_back(poll.time);
      series.cpu_percent.push_back(to_hundredths(percent(sample.cpu_cs(), poll.elapsed_cs).value_or(0)));
      series.memory_bytes.push_back(static_cast<double>(sample.mem_kib().value_or(0) * 1024));
      series.count.push_back(static_cast<double>(sample.count()));
    }
  }
  return all;
}

}  // namespace

void recorded() {
  heading("An hour of this machine's processes, stored as each of 200 hosts for each hour of a day");
  const Hostwalk recorder;
  std::string path(environment("HOSTWALK_RECORDING"));
  if (path.empty()) {
    const Standalone agent;
    Child(recorder.command({"poll", "--count", "60", agent.address()})).wait(65min);
    path = recorder.db();
  }
  std::vector<PollRecord> day;
  const UnixTime midnight = floor_to(unix_now(), kDay) - kDay;
  for (UnixTime hour = midnight; hour < midnight + kDay; hour += kHour)
    std::ranges::move(read_recording(path, hour), std::back_inserter(day));

  Store store;
  double samples = 0;
  for (const PollRecord& poll : day) {
    std::vector<PollRecord> round(made_up::kHosts, poll);
    for (std::int64_t host = 0; host < made_up::kHosts; ++host)
      round[host].host.name = made_up::host_name(host);
    store.writer().write(round);
    store.now = poll.time;
    store.expire({});
    samples += static_cast<double>(poll.names.size() * round.size());
  }
  store.close();
  figure("names at each poll", samples / static_cast<double>(day.size() * made_up::kHosts), "");
  figure("bytes for each name and poll, with rollups and the host's figures",
         static_cast<double>(std::filesystem::file_size(store.db())) / samples, "B");

  // It could pack away the repeats in a day of the same hour, so it gets the hour once.
  VictoriaMetrics victoria;
  const std::vector<NameSeries> series = series_of(read_recording(path, midnight));
  for (std::int64_t host = 0; host < made_up::kHosts; ++host)
    victoria.import({made_up::host_name(host)}, series);
  victoria.settle();
  figure("VictoriaMetrics, for one such hour, the names' figures alone", victoria.bytes() * 24 / samples,
         "B");
}

}  // namespace hostwalk::bench
