#include "poller/export/alert_messages.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <map>

#include "common/text.hpp"
#include "common/time_text.hpp"
#include "model/process_name.hpp"

namespace hostwalk::exports {
namespace {

namespace json = boost::json;
using FedAlert = storage::Feed::Alert;

/// Breaks up whatever a chat service would make a link or a mention of, with a space of no width.
std::string defused(std::string_view raw) {
  constexpr std::array<std::string_view, 6> kOpenings{"://", "www.", "mailto:", "](", "@", "<"};
  std::string text;
  const std::string shown = printable(raw);
  const std::string small = lower(shown);
  for (std::size_t i = 0; i < shown.size(); ++i) {
    text += shown[i];
    if (std::ranges::any_of(kOpenings, [&](std::string_view opening) {
          return small.compare(i, opening.size(), opening) == 0;
        }))
      text += "\u200B";
  }
  return text;
}

std::string for_slack(std::string_view raw) {
  std::string text;
  for (const char c : defused(raw))
    text += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
  return text;
}

/// Alerts of one watch that are in the same state.
struct AlertGroup {
  std::string heading;  ///< "nginx count firing (critical)"
  std::vector<const FedAlert*> alerts;
};

/// Each alert once, in its last state. Those that fire come first, the most severe before the others.
std::vector<AlertGroup> group_alerts(AlertList alerts) {
  struct Latest {
    const FedAlert* alert = nullptr;
    bool has_fired = false;
  };
  std::map<std::pair<std::string, std::string>, Latest> latest;
  for (const FedAlert& alert : alerts) {
    Latest& each = latest[{alert.event.alert, alert.host.name}];
    each = {&alert, each.has_fired || is_firing(alert)};
  }
  std::map<std::tuple<bool, int, std::string>, std::vector<const FedAlert*>> groups;
  for (const auto& [key, each] : latest) {
    const Event& event = each.alert->event;
    const std::string_view state = event.kind == "unsilenced" ? "still firing after its silence"
                                   : each.has_fired && !is_firing(*each.alert) ? "fired and cleared"
                                                                               : state_of(*each.alert);
    groups[{!is_firing(*each.alert), -static_cast<int>(event.severity),
            fmt::format("{} {} ({})", event.alert, state, to_text(event.severity))}]
        .push_back(each.alert);
  }
  std::vector<AlertGroup> list;
  list.reserve(groups.size());
  for (auto& [key, members] : groups) list.push_back({std::get<2>(key), std::move(members)});
  return list;
}

std::string title_of(std::span<const AlertGroup> groups) {
  std::size_t firing = 0, cleared = 0;
  for (const AlertGroup& group : groups)
    (is_firing(*group.alerts.front()) ? firing : cleared) += group.alerts.size();
  if (firing == 0) return fmt::format("hostwalk: {} cleared", counted(cleared, "alert"));
  return fmt::format("hostwalk: {} firing{}", counted(firing, "alert"),
                     cleared > 0 ? fmt::format(", {} cleared", cleared) : "");
}

/// The lines under the title, escaped. They take about `most_bytes` at most, and say what they leave out.
std::vector<std::string> lines_of(std::span<const AlertGroup> groups, std::size_t most_bytes,
                                  std::string (*escape)(std::string_view)) {
  constexpr std::size_t kMostLines = 30, kMostWithTexts = 3, kLongestText = 600, kLongestName = 100;
  const auto host_of = [&](const FedAlert& alert) {
    return escape(limited_utf8(alert.host.name, kLongestName));
  };
  std::vector<std::string> lines;
  std::size_t bytes = 0, left_out = 0;
  const auto add = [&](std::string line, std::size_t alerts) {
    const bool fits = lines.size() < kMostLines && bytes + line.size() <= most_bytes;
    left_out += fits ? 0 : alerts;
    if (!fits) return;
    bytes += line.size() + 1;
    lines.push_back(std::move(line));
  };
  for (const AlertGroup& group : groups) {
    const std::string heading = escape(limited_utf8(group.heading, 2 * kLongestName));
    const auto text_of = [&](const FedAlert& alert) {
      std::string text;
      for (std::size_t most = kLongestText; text.empty() || text.size() > 2 * kLongestText; most /= 2)
        text = ": " + escape(limited_utf8(alert.event.text, most));
      return text;
    };
    if (group.alerts.size() <= kMostWithTexts) {
      for (const FedAlert* alert : group.alerts)
        add(fmt::format("{}: {}{}", host_of(*alert), heading, text_of(*alert)), 1);
      continue;
    }
    const std::string example =
        fmt::format(". On {}{}", host_of(*group.alerts.front()), text_of(*group.alerts.front()));
    // The groups share the room, but the first hosts of each are always named.
    const std::size_t room =
        std::max<std::size_t>(most_bytes / groups.size(), example.size() + 300) - example.size() - 30;
    std::string line = fmt::format("{} on {} hosts", heading, group.alerts.size());
    std::size_t named = 0;
    for (; named < group.alerts.size() && line.size() + host_of(*group.alerts[named]).size() + 2 <= room;
         ++named)
      line += (named == 0 ? ": " : ", ") + host_of(*group.alerts[named]);
    if (named > 0 && named < group.alerts.size())
      line += fmt::format(" and {} more", group.alerts.size() - named);
    add(line + example, group.alerts.size());
  }
  if (left_out > 0)
    lines.push_back(fmt::format("... and {} more; `hostwalk events` has them all.", left_out));
  return lines;
}

}  // namespace

std::string json_message(const FedAlert& alert) {
  // `text` stands by itself, as chat services show only that.
  const std::string text =
      fmt::format("{}: {} {}: {}", alert.host.name, alert.event.alert, state_of(alert), alert.event.text);
  return json::serialize(json::object{{"id", alert.id},
                                      {"time", format_rfc3339(alert.time)},
                                      {"host", to_utf8(alert.host.name)},
                                      {"alert", to_utf8(alert.event.alert)},
                                      {"state", to_utf8(state_of(alert))},
                                      {"detail", to_utf8(alert.event.text)},
                                      {"text", to_utf8(text)}});
}

std::string slack_message(AlertList alerts) {
  constexpr std::size_t kMostBytes = 2900;  // a section takes 3,000 characters, and `text` 4,000
  const std::vector<AlertGroup> groups = group_alerts(alerts);
  const std::string title = title_of(groups);
  const std::string body = join(lines_of(groups, kMostBytes, for_slack), "\n");
  const auto block = [](const char* type, const std::string& text) {
    return json::object{{"type", type},
                        {"text", json::object{{"type", "plain_text"}, {"text", text}, {"emoji", false}}}};
  };
  // Notifications show `text`, and the channel shows the blocks.
  return json::serialize(json::object{{"text", title + "\n" + body},
                                      {"blocks", json::array{block("header", title), block("section", body)}},
                                      {"mrkdwn", false},
                                      {"unfurl_links", false},
                                      {"unfurl_media", false}});
}

std::string teams_message(AlertList alerts) {
  constexpr std::size_t kMostBytes = 5000;  // the whole may take 28 KB, as JSON in UTF-16
  const std::vector<AlertGroup> groups = group_alerts(alerts);
  json::array body;
  body.emplace_back(
      json::object{{"type", "TextBlock"},
                   {"text", title_of(groups)},
                   {"weight", "Bolder"},
                   {"size", "Medium"},
                   {"wrap", true},
                   {"color", is_firing(*groups.front().alerts.front()) ? "Attention" : "Good"}});
  // A TextBlock is read as Markdown, and a TextRun is not.
  for (const std::string& line : lines_of(groups, kMostBytes, defused)) {
    json::array runs;
    runs.emplace_back(json::object{{"type", "TextRun"}, {"text", line}});
    body.emplace_back(json::object{{"type", "RichTextBlock"}, {"inlines", runs}});
  }
  const json::object card{{"$schema", "http://adaptivecards.io/schemas/adaptive-card.json"},
                          {"type", "AdaptiveCard"},
                          {"version", "1.2"},
                          {"body", body}};
  json::array attachments;
  attachments.emplace_back(json::object{{"contentType", "application/vnd.microsoft.card.adaptive"},
                                        {"contentUrl", nullptr},
                                        {"content", card}});
  return json::serialize(json::object{{"type", "message"}, {"attachments", attachments}});
}

std::string alertmanager_message(AlertList alerts, UnixTime ends_at) {
  json::array list;
  for (const FedAlert& alert : alerts) {
    // Other labels would make it another alert.
    const HostLabel host = alert.host_as_fired();
    json::object labels{{"alertname", to_utf8(alert.event.alert)},
                        {"host", to_utf8(host.name)},
                        {"severity", to_utf8(to_text(alert.event.severity))}};
    if (!host.tags.empty()) labels["tags"] = to_utf8(join(host.tags, ","));
    list.emplace_back(json::object{
        {"labels", labels},
        {"annotations", json::object{{"summary", to_utf8(alert.event.text)}}},
        {"startsAt", format_rfc3339(alert.time)},
        {"endsAt", format_rfc3339(is_firing(alert) ? std::max(ends_at, alert.time) : alert.time)}});
  }
  return json::serialize(list);
}

}  // namespace hostwalk::exports
