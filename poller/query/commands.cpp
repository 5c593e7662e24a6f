#include "poller/query/commands.hpp"

#include "common/text.hpp"

namespace hostwalk::query {

std::span<const Command> commands() {
  static const std::vector<Command> all{
      {"why",
       "What differed from a host's habit, since when, and what was behind it",
       {"host", "tag", "at", "since", "until", "limit"},
       false,
       findings},
      {"top",
       "The process names, users or services that used the most CPU, memory or I/O",
       {"host", "tag", "name", "per", "at", "since", "until", "by", "limit", "fleet", "busy", "compare"},
       false,
       top},
      {"ps",
       "The commands that mattered, with their users, services and parents",
       {"host", "tag", "name", "at", "since", "until", "by", "limit"},
       false,
       ps},
      {"history",
       "The figures of a host, or of a name, user or service on it, over time",
       {"host", "tag", "name", "per", "since", "until", "step", "spans"},
       true,
       history},
      {"mem",
       "How much memory hosts really use",
       {"host", "tag", "at", "since", "until", "step", "spans", "buffers-used", "pools", "numa"},
       false,
       mem},
      {"load",
       "The load average, and where the CPUs' time went",
       {"host", "tag", "at", "since", "until", "step", "spans"},
       false,
       load},
      {"df",
       "How full each file system is, and when it will be full",
       {"host", "tag", "name", "at", "since", "until", "step", "spans"},
       false,
       df},
      {"hosts",
       "Each host's status, and what to do about a bad one",
       {"host", "tag", "status", "sort", "reverse", "limit"},
       false,
       hosts},
      {"overview",
       "Each host's CPU, memory, fullest disk and busiest name",
       {"host", "tag", "at", "since", "until", "compare", "status", "sort", "reverse", "limit"},
       false,
       overview},
      {"alerts", "The alerts that are firing now", {"host", "tag"}, false, alerts},
      {"events",
       "Reboots, outages and other events",
       {"host", "tag", "since", "until", "open"},
       false,
       events},
  };
  return all;
}

Query Command::parse(const Parameters& parameters, UnixTime now) const {
  for (const auto& [key, value] : parameters) {
    if (std::ranges::find(options, key) == options.end())
      throw UsageError("{} has no option '{}'; {}", name, key, suggest(key, options));
    if (!option(key).repeats && parameters.count(key) > 1) throw UsageError("--{} is given twice", key);
  }
  Query query(parameters, now);
  if (needs_host && query.hosts.empty() && query.tags.empty())
    throw UsageError("{} needs --host or --tag; `hostwalk hosts` lists them", name);
  return query;
}

}  // namespace hostwalk::query
