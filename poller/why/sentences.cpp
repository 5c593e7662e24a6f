#include "poller/why/sentences.hpp"

#include <fmt/format.h>

#include "common/duration.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"
#include "model/process_name.hpp"

namespace hostwalk::why {
namespace {

std::string whole_percent(double value) { return fmt::format("{:.0f}%", value); }
std::string per_second(double kib) { return format_kib(std::llround(kib)) + " a second"; }
std::string duration(std::int64_t seconds) { return format_duration(std::chrono::seconds(seconds)); }

class Writer {
 public:
  Writer(const Finding& finding, const Setting& setting)
      : finding_(finding), episode_(finding.episode), setting_(setting) {}

  std::string text() const {
    std::string all = main_sentences();
    if (finding_.overlaps_saturation) all += " The CPUs were saturated.";
    if (const std::string who = ownership(); !who.empty()) all += " " + who;
    if (finding_.repeats > 0) {
      all += fmt::format(" It happened {} in this window.", counted(finding_.repeats + 1, "time"));
      if (finding_.latest_repeat > episode_.since)
        all += " The last began at " + clock(finding_.latest_repeat) + ".";
    }
    return all;
  }

 private:
  /// "03:05", with the date or the seconds where they are needed.
  std::string clock(UnixTime time) const {
    constexpr std::size_t kDateLength = 10;
    std::string text = format_local(time);
    if (setting_.interval_seconds >= 60) text.resize(text.size() - 3);
    const bool is_same_day =
        setting_.day && format_local(*setting_.day).compare(0, kDateLength, text, 0, kDateLength) == 0;
    return is_same_day ? text.substr(kDateLength + 1) : text;
  }

  std::string when() const {
    const std::string start = (episode_.began_earlier ? "before " : "") + clock(episode_.since);
    return episode_.is_open ? "since " + start : fmt::format("from {} to {}", start, clock(episode_.until));
  }

  /// " (usually 1%; also on 6 of the last 7 nights)"
  std::string habit(const std::string& usual) const {
    std::vector<std::string> parts;
    if (episode_.usual) parts.push_back("usually " + usual);
    if (episode_.is_routine) parts.emplace_back("the like of it comes every hour");
    const auto [days_with_it, days_known] = finding_.recurrence;
    const std::int64_t hour = (episode_.since + utc_offset(episode_.since)) % kDay / kHour;
    const std::string_view day = hour < 6 || hour >= 21 ? "night" : "day";
    if (days_known == 1)
      parts.push_back(fmt::format("{} at this time the {} before", days_with_it > 0 ? "also" : "not", day));
    if (days_known > 1 && days_with_it > 0)
      parts.push_back(fmt::format("also on {} of the last {} {}s", days_with_it, days_known, day));
    if (days_known > 1 && days_with_it == 0)
      parts.push_back(fmt::format("not at this time on the last {} {}s", days_known, day));
    return parts.empty() ? "" : fmt::format(" ({})", join(parts, "; "));
  }
  std::string habit_in_percent() const { return habit(whole_percent(episode_.usual.value_or(0))); }

  std::string cores(double percent) const {
    if (!setting_.cpus) return fmt::format("{:.1f} cores", percent / 100);
    return fmt::format("{:.1f} of {}", percent / 100, counted(*setting_.cpus, "core"));
  }

  /// "User backup, in cron.service, started by cron > sh."
  std::string ownership() const {
    const Attribution& who = finding_.who;
    if (who.command.empty()) return "";
    std::vector<std::string> parts;
    if (!who.user.empty() && who.user != kUnknownLabel) parts.push_back("user " + who.user);
    if (!who.service.empty() && who.service != kNoService && who.service != kUnknownLabel)
      parts.push_back("in " + who.service);
    if (!who.parents.empty()) parts.push_back("started by " + who.parents);
    return parts.empty() ? "" : sentence(join(parts, ", "));
  }

  static std::string sentence(std::string text) {
    if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] = static_cast<char>(text[0] - 'a' + 'A');
    return text + ".";
  }

  std::string who() const {
    return finding_.subject == kOtherName ? finding_.subject + " (processes that lived between two polls)"
                                          : finding_.subject;
  }

  std::string of_cpu() const {
    constexpr double kShownAsZero = 5;
    const double usual = episode_.usual.value_or(0);
    const std::string figures =
        fmt::format("{} {}{}", cores(episode_.value), when(),
                    habit(usual < 1              ? "none"
                          : usual < kShownAsZero ? "next to none"
                                                 : fmt::format("{:.1f}", usual / 100)));
    if (finding_.is_only_saturation) {
      const std::string busiest =
          finding_.subject_amount
              ? fmt::format(" The busiest was {}, with {}.", who(), cores(*finding_.subject_amount))
              : "";
      return fmt::format("The CPUs were saturated: the host used {}.{}", figures, busiest);
    }
    if (finding_.subject.empty())
      return fmt::format(
          "The host used {}. No one name accounts for that, so it was many small or short-lived processes, "
          "or the kernel.",
          figures);
    const std::string_view whose = finding_.dimension == kByUser      ? "The processes of user "
                                   : finding_.dimension == kByService ? "The processes in "
                                                                      : "";
    return fmt::format("{}{} used {}.", whose, who(), figures);
  }

  std::string of_growth() const {
    if (!finding_.growth) return "";
    const Growth& growth = *finding_.growth;
    if (growth.from_kib == 0)
      return fmt::format(" {} took {} after {}.", growth.who.command, format_kib(growth.to_kib),
                         clock(growth.since));
    return fmt::format(" {} grew from {} to {} after {}.", growth.who.command, format_kib(growth.from_kib),
                       format_kib(growth.to_kib), clock(growth.since));
  }

  std::string of_io() const {
    const std::string subject =
        finding_.subject_amount
            ? fmt::format(" {} read and wrote {}.", finding_.subject, per_second(*finding_.subject_amount))
            : "";
    return fmt::format("{} waited for the disks {} of the time {}{}.{}",
                       finding_.is_of_pressure ? "Tasks" : "The CPUs", whole_percent(episode_.value), when(),
                       habit_in_percent(), subject);
  }

  std::string of_disk() const {
    const FileSystemUse& use = *finding_.disk;
    const auto inodes = divide_if_known(use.inodes_used_percent, 100);
    if (inodes >= kFullPercent && use.inodes_used_percent > use.used_percent)
      return fmt::format("{} ran out of inodes: {:.1f}% were in use {}.", finding_.subject, *inodes, when());
    // Not rounded up, so that 100% is never said of a disk with room.
    const std::string level =
        fmt::format("{} was {:.1f}% full{}", finding_.subject, std::floor(episode_.value * 10) / 10,
                    use.total_kib ? fmt::format(" (of {})", format_kib(*use.total_kib)) : "");
    if (use.full_in_seconds <= 0)
      return fmt::format("{}, having filled up by {}.", level, clock(episode_.peak_time));
    return fmt::format("{} and growing, at a pace that fills it in {}.", level,
                       duration(*use.full_in_seconds));
  }

  std::string main_sentences() const {
    switch (finding_.kind) {
      case Kind::cpu: return of_cpu();
      case Kind::memory:
        return fmt::format(
            fmt::runtime(finding_.is_of_pressure ? "Tasks waited for memory {} of the time {}{}.{}"
                                                 : "{} of the memory was in use {}{}.{}"),
            whole_percent(episode_.value), when(), habit_in_percent(), of_growth());
      case Kind::swap:
        return fmt::format("The host swapped {} {}{}.{}", per_second(episode_.value), when(),
                           habit(episode_.usual < 1 ? "nothing" : per_second(*episode_.usual)), of_growth());
      case Kind::io: return of_io();
      case Kind::steal:
        return fmt::format("The hypervisor gave {} of the CPUs' time to others {}{}.",
                           whole_percent(episode_.value), when(), habit_in_percent());
      case Kind::throttled:
        return fmt::format(
            "{} was held back by its CPU limit {} of the time {}{}.{}", finding_.subject,
            whole_percent(episode_.value), when(), habit_in_percent(),
            finding_.subject_amount ? fmt::format(" It got {}.", cores(*finding_.subject_amount)) : "");
      case Kind::disk: return of_disk();
      case Kind::oom:
        return fmt::format("By {} the host had run {}.{}", clock(episode_.until), finding_.event_text,
                           of_growth());
      case Kind::reboot: return fmt::format("The host restarted at {}.", clock(episode_.since));
      case Kind::outage: break;
    }
    return fmt::format("The host {} {}{}{}.", episode_.is_open ? "has not answered" : "did not answer",
                       when(), finding_.event_text.empty() ? "" : ": ", finding_.event_text);
  }

  const Finding& finding_;
  const Episode& episode_;
  const Setting& setting_;
};

}  // namespace

std::string_view to_text(Kind kind) {
  constexpr std::array kNames{"cpu",   "memory",    "oom",  "swap",   "io",
                              "steal", "throttled", "disk", "reboot", "outage"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string describe(const Finding& finding, const Setting& setting) {
  return Writer(finding, setting).text();
}

}  // namespace hostwalk::why
