#include "poller/usage/disk_trend.hpp"

#include "model/slice.hpp"

namespace hostwalk::usage {
namespace {

constexpr std::int64_t kHourMs = kHour * 1000;
constexpr std::int64_t kDayMs = kDay * 1000;
constexpr std::size_t kHoursForTrend = 6;
constexpr std::size_t kFewestDays = 4;
constexpr std::size_t kMostDays = 10;
/// Long enough for logs that are rotated weekly.
constexpr std::int64_t kFreeingCountsMs = 8 * kDayMs;
/// Space that was freed only with less than this much room was freed by hand, or too late.
constexpr double kLeastRoomPercent = 1;
constexpr double kLongestForecastSeconds = 3650.0 * kDay;

using Points = std::span<const RoomAt>;

double kib_per_day(const RoomAt& first, const RoomAt& last) {
  return static_cast<double>(first.room_kib - last.room_kib) * kDayMs /
         static_cast<double>(last.time_ms - first.time_ms);
}

/// The pace at which the room shrinks, if it does so steadily: in each third of the time at a third of that
/// pace or more, with no more than a tenth given back, and up to the end.
std::optional<double> steady_kib_per_day(Points points, std::size_t fewest) {
  if (points.size() < fewest) return std::nullopt;
  const double pace = kib_per_day(points.front(), points.back());
  if (pace <= 0) return std::nullopt;
  const std::size_t steps = points.size() - 1;
  for (std::size_t third = 0; third < 3; ++third) {
    if (kib_per_day(points[steps * third / 3], points[steps * (third + 1) / 3]) < pace / 3)
      return std::nullopt;
  }
  std::int64_t freed_kib = 0;
  std::size_t growing_steps = 0;
  for (std::size_t i = 0; i < steps; ++i) {
    freed_kib += std::max<std::int64_t>(points[i + 1].room_kib - points[i].room_kib, 0);
    growing_steps += points[i + 1].room_kib < points[i].room_kib ? 1 : 0;
  }
  const bool has_just_stopped =
      growing_steps == steps - 1 && points[steps].room_kib >= points[steps - 1].room_kib;
  const bool gave_much_back = freed_kib * 10 > points.front().room_kib - points.back().room_kib;
  return has_just_stopped || gave_much_back ? std::nullopt : std::optional(pace);
}

void keep_most_room(std::vector<RoomAt>& periods, RoomAt now, std::int64_t length_ms,
                    std::size_t most_complete) {
  if (periods.empty() || periods.back().time_ms / length_ms != now.time_ms / length_ms)
    periods.push_back(now);
  if (now.room_kib > periods.back().room_kib) periods.back() = now;
  if (periods.size() > most_complete + 1) periods.erase(periods.begin());
}

void note_freeing(DiskTrend& trend, RoomAt now, const FileSystemUse& use) {
  if (trend.freeing && now.time_ms - trend.freeing->before.time_ms > kFreeingCountsMs) trend.freeing.reset();
  if (trend.polls.size() < 2) return;
  const RoomAt before = trend.polls.back();
  const std::int64_t freed_kib = now.room_kib - before.room_kib;
  // A temporary file that comes and goes must not take the place of the nightly rotation.
  if (freed_kib <= 0 || (trend.freeing && freed_kib < trend.freeing->freed_kib / 2)) return;
  const bool was_nearly_full = percent(before.room_kib, use.total_kib) < kLeastRoomPercent;
  const std::int64_t fastest = std::max<std::int64_t>(
      trend.fastest_kib_per_day, std::llround(std::min(kib_per_day(trend.polls.front(), before), 1e18)));
  trend.freeing = was_nearly_full ? std::nullopt : std::optional(Freeing{before, freed_kib, fastest});
  trend.fastest_kib_per_day = 0;
}

/// Whether growth that is seen in `points` is only the next tooth of a sawtooth.
bool is_as_before(const Freeing& freeing, Points points, double pace, std::int64_t room_kib) {
  const std::int64_t margin_kib = std::min(freeing.freed_kib / 4, freeing.before.room_kib / 2);
  const bool outlasted_freeing = points.front().time_ms < freeing.before.time_ms;
  return !outlasted_freeing && room_kib >= freeing.before.room_kib - margin_kib &&
         pace <= 2 * static_cast<double>(freeing.fastest_kib_per_day);
}

/// Whether it does not grow only because it is full. One that always was, such as an image, does not count.
bool has_filled_up(const DiskTrend& trend, const FileSystemUse& use) {
  const double used_percent = divide_if_known(use.used_percent, 100).value_or(0);
  const std::int64_t room_kib = trend.polls.back().room_kib;
  // A stock agent counts the 5% that is kept for root as room, so programs fill its disks only up to 95%.
  const bool counts_reserve = add_if_known(use.used_kib, room_kib) == use.total_kib;
  if (counts_reserve && std::abs(used_percent - 95) <= 0.5) return trend.was_filling;
  const auto had_room = [&](const RoomAt& then) {
    return percent(then.room_kib - room_kib, use.total_kib) >= kLeastRoomPercent;
  };
  return used_percent >= 99.9 && (trend.was_filling || std::ranges::any_of(trend.days, had_room));
}

/// To three digits: a forecast is no better than that, and so it takes less room in the history.
std::int64_t rounded(double seconds) {
  const double unit = std::pow(10, std::max(std::floor(std::log10(std::max(seconds, 1.0))) - 2, 0.0));
  return std::llround(std::round(seconds / unit) * unit);
}

}  // namespace

void DiskTrend::follow(RoomAt now, FileSystemUse& use) {
  if (!polls.empty() && now.time_ms <= polls.back().time_ms) *this = {mount};  // the clock was set back
  note_freeing(*this, now, use);
  polls.push_back(now);
  if (std::ssize(polls) > kPollsForTrend) polls.erase(polls.begin());
  keep_most_room(hours, now, kHourMs, kHoursForTrend);
  keep_most_room(days, now, kDayMs, kMostDays);
  use.trend_polls = std::ssize(polls);

  const std::array<std::pair<Points, std::size_t>, 3> scales{
      {{polls, kPollsForTrend},
       {Points(hours).first(hours.size() - 1), kHoursForTrend},
       {Points(days).first(days.size() - 1), kFewestDays}}};
  for (const auto& [points, fewest] : scales) {
    const auto pace = steady_kib_per_day(points, fewest);
    if (!pace || now.room_kib > points.back().room_kib) continue;
    fastest_kib_per_day = std::max<std::int64_t>(fastest_kib_per_day, std::llround(std::min(*pace, 1e18)));
    if (freeing && is_as_before(*freeing, points, *pace, now.room_kib)) continue;
    const double seconds = static_cast<double>(now.room_kib) / *pace * kDay;
    if (seconds <= kLongestForecastSeconds) use.full_in_seconds = rounded(seconds);
    break;
  }
  if (!use.full_in_seconds && has_filled_up(*this, use)) use.full_in_seconds = 0;
  was_filling = use.full_in_seconds.value_or(kDay) < kDay;
}

std::vector<FileSystemUse> follow_disks(std::vector<DiskTrend>& trends, std::span<const DiskReading> disks,
                                        std::int64_t time_ms) {
  std::vector<FileSystemUse> uses;
  uses.reserve(disks.size());
  for (const DiskReading& disk : disks) {
    FileSystemUse& use = uses.emplace_back(disk.use);
    if (!disk.room_kib) continue;
    auto trend = std::ranges::find(trends, use.mount, &DiskTrend::mount);
    if (trend == trends.end()) trend = trends.insert(trend, DiskTrend{use.mount});
    trend->follow({time_ms, *disk.room_kib}, use);
  }
  // Mount points that come and go must not add up without end.
  constexpr std::size_t kMostAway = 20;
  const std::int64_t longest_away_ms =
      !disks.empty() && trends.size() > disks.size() + kMostAway ? 0 : kDayMs;
  std::erase_if(trends, [&](const DiskTrend& trend) {
    return trend.polls.empty() || std::abs(time_ms - trend.polls.back().time_ms) > longest_away_ms;
  });
  return uses;
}

}  // namespace hostwalk::usage
