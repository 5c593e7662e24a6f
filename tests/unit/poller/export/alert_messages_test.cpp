#include "poller/export/alert_messages.hpp"

#include <boost/json/parse.hpp>
#include <random>

#include "tests/support/expect.hpp"

namespace hostwalk::test {
namespace {

using AlertsToSend = std::vector<storage::Feed::Alert>;

TEST(ChatMessages, HaveTheirPublishedShape) {
  const AlertsToSend alerts{
      {1, 0, {"web1"}, {"alert", "nginx has 0 processes", "nginx count", Severity::critical}},
      {2, 0, {"db1"}, {"alert", "down", "reachable"}},
      {3, 0, {"db1"}, {"clear", "the host answers", "reachable"}}};
  const std::string body =
      "web1: nginx count firing (critical): nginx has 0 processes\ndb1: reachable fired and cleared "
      "(warning): the host answers";
  const auto slack = boost::json::parse(exports::slack_message(alerts));
  EXPECT_EQ(slack.at("text").as_string(), "hostwalk: 1 alert firing, 1 cleared\n" + body);
  EXPECT_EQ(slack.at_pointer("/blocks/0/type"), "header");
  EXPECT_EQ(slack.at_pointer("/blocks/1/text/type"), "plain_text");
  EXPECT_EQ(slack.at_pointer("/blocks/1/text/text").as_string(), body);

  const auto teams = boost::json::parse(exports::teams_message(alerts));
  EXPECT_EQ(teams.at("type"), "message");
  EXPECT_EQ(teams.at_pointer("/attachments/0/contentType"), "application/vnd.microsoft.card.adaptive");
  EXPECT_EQ(teams.at_pointer("/attachments/0/content/type"), "AdaptiveCard");
  EXPECT_EQ(teams.at_pointer("/attachments/0/content/body/1/inlines/0/text").as_string(),
            body.substr(0, body.find('\n')));
}

TEST(ChatMessages, StayWithinTheLimitsAndMakeNoMentionOrLinkOfAnyText) {
  const std::vector<std::string> pieces{"<!channel>",
                                        "@here",
                                        "<@U123>",
                                        "<at>ann</at>",
                                        "[a](https://example.net)",
                                        "<http://example.net|b>",
                                        "WWW.example.net",
                                        "&&&&&&&&",
                                        "\"\\",
                                        "\xFF\n",
                                        "日本語",
                                        "web"};
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    const auto text = [&](std::size_t most) {
      std::string all;
      for (std::size_t count = 1 + random() % most; count > 0; --count)
        all += pieces[random() % pieces.size()];
      return all;
    };
    AlertsToSend alerts(1 + random() % (seed % 2 == 0 ? 4 : 300));
    for (auto& alert : alerts)
      alert = {0, 0, {text(20)}, {random() % 4 == 0 ? "clear" : "alert", text(200), text(1 + seed % 3)}};
    SCOPED_TRACE(seed);
    const std::string slack = exports::slack_message(alerts);
    const std::string teams = exports::teams_message(alerts);
    const auto parsed = boost::json::parse(slack);
    EXPECT_LE(parsed.at("text").as_string().size(), 4000U);
    EXPECT_LE(parsed.at_pointer("/blocks/0/text/text").as_string().size(), 150U);
    EXPECT_LE(parsed.at_pointer("/blocks/1/text/text").as_string().size(), 3000U);
    EXPECT_CONTAINS(parsed.at("text").as_string().c_str(), "(warning)");
    EXPECT_LE(2 * teams.size(), 28'000U);
    EXPECT_TRUE(boost::json::parse(teams).is_object());
    EXPECT_LACKS(slack, "<");
    for (const char* live : {"<!", "<at>", "@h", "@U", "](", "://example", "WWW."})
      EXPECT_LACKS(slack + teams, live);
  }
}

}  // namespace
}  // namespace hostwalk::test
