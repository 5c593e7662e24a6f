#include <cstdlib>
#include <ctime>

#include "common/duration.hpp"
#include "common/report.hpp"
#include "common/time_text.hpp"
#include "poller/query/query.hpp"
#include "tests/support/expect.hpp"

namespace hostwalk::test {
namespace {

using namespace std::chrono_literals;

TEST(Durations, AreReadInEverySpelling) {
  for (const auto& [text, length] : std::map<std::string, std::chrono::milliseconds>{{"90", 90s},
                                                                                     {"90s", 90s},
                                                                                     {"15m", 15min},
                                                                                     {"2h", 2h},
                                                                                     {"7d", 168h},
                                                                                     {"1h30m", 90min},
                                                                                     {"500ms", 500ms},
                                                                                     {"1.5s", 1500ms},
                                                                                     {"5y", 43'800h}}) {
    EXPECT_EQ(try_parse_duration(text), length) << text;
  }
  for (const char* text : {"", "h", "-5s", "1h30", "5 s", "1x", "1e9", "999999999999d", "1..2s"})
    EXPECT_EQ(try_parse_duration(text), std::nullopt) << text;
  EXPECT_EQ(message_of([] { parse_duration("0", "--interval", 1s); }), "--interval: '0' is less than 1s");
  EXPECT_EQ(format_duration(93'784s), "1d2h");
}

/// Berlin's clocks skip 02:00 to 03:00 on 2026-03-29, and repeat that hour on 2026-10-25.
class InBerlin : public testing::Test {
 protected:
  InBerlin() { set_zone("Europe/Berlin"); }
  ~InBerlin() override { set_zone("UTC"); }

  static void set_zone(const char* zone) {
    setenv("TZ", zone, 1);
    tzset();
  }
  static std::string utc(const char* text, const char* now = "2026-12-25T09:00:00Z") {
    return format_rfc3339(parse_time(text, parse_time(now, 0, ""), "--at"));
  }
};

TEST_F(InBerlin, TimesAreReadInEverySpelling) {
  for (const char* text :
       {"2026-12-24T03:00:00+01:00", "2026-12-24T02:00:00Z", "2026-12-23T21:30:00-04:30",
        "2026-12-24T03:00:00", "2026-12-24 03:00", "2026-12-24T03:00:00.250+0100", "20261224T020000Z",
        "yesterday 03:00", "Yesterday 3:00", "@1798077600", "31h", "1d7h ago"}) {
    EXPECT_EQ(utc(text), "2026-12-24T02:00:00Z") << text;
  }
  EXPECT_EQ(utc("2026-07-01"), "2026-06-30T22:00:00Z");
  EXPECT_EQ(utc("20261225"), "2026-12-24T23:00:00Z");
  EXPECT_EQ(utc("today"), "2026-12-24T23:00:00Z");
  EXPECT_EQ(utc("90"), "2026-12-25T08:58:30Z");
}

TEST_F(InBerlin, TimesAreReadAsPeopleTypeAndPasteThem) {
  // It is 10:00 on Friday, 25 December.
  for (const char* text : {"yesterday 3am",
                           "3 a.m. yesterday",
                           "yesterday at 3:00 AM",
                           "yesterday 0300",
                           "yesterday 3.00",
                           "thursday 3am",
                           "last Thu 03:00",
                           "Dec 24 03:00:00",
                           "24 December 3am",
                           "December 24th, 2026 at 3am",
                           "24. Dec 2026 03:00",
                           "Thu Dec 24 03:00:00 CET 2026",
                           "Thu, 24 Dec 2026 02:00:00 GMT",
                           "Thu 2026-12-24 03:00:00 CET",
                           "2026/12/24 03:00",
                           "24/Dec/2026:03:00:00 +0100",
                           "1798077600",
                           "1798077600000",
                           "31 hours ago",
                           "-31h",
                           "now-31h",
                           "1 day and 7 hrs ago",
                           "a day 420 min ago"}) {
    EXPECT_EQ(utc(text), "2026-12-24T02:00:00Z") << text;
  }
  const std::map<std::string, std::string> times{{"3am", "2026-12-25T02:00:00Z"},
                                                 {"3pm", "2026-12-24T14:00:00Z"},
                                                 {"12am", "2026-12-24T23:00:00Z"},
                                                 {"12:30pm", "2026-12-24T11:30:00Z"},
                                                 {"noon", "2026-12-24T11:00:00Z"},
                                                 {"midnight", "2026-12-24T23:00:00Z"},
                                                 {"yesterday 3.30", "2026-12-24T02:30:00Z"},
                                                 {"friday 3am", "2026-12-25T02:00:00Z"},
                                                 {"friday 3pm", "2026-12-18T14:00:00Z"},
                                                 {"last friday 3am", "2026-12-18T02:00:00Z"},
                                                 {"monday", "2026-12-20T23:00:00Z"},
                                                 {"dec 26 3am", "2025-12-26T02:00:00Z"},
                                                 {"feb 29", "2024-02-28T23:00:00Z"},
                                                 {"jul 1 3am", "2026-07-01T01:00:00Z"},
                                                 {"half an hour ago", "2026-12-25T08:30:00Z"},
                                                 {"1800", "2026-12-25T08:30:00Z"},
                                                 {"0", "2026-12-25T09:00:00Z"},
                                                 {"05m", "2026-12-25T08:55:00Z"}};
  for (const auto& [text, expected] : times) EXPECT_EQ(utc(text.c_str()), expected) << text;
}

TEST_F(InBerlin, AnAmbiguousTimeIsRefused) {
  for (const char* text : {"0300", "030000", "03", "03.00", "3.00", "15.30"})
    EXPECT_CONTAINS(message_of([&] { utc(text); }), "is ambiguous");
  for (const char* text : {"0300 ago", "-0300"})
    EXPECT_CONTAINS(message_of([&] { utc(text); }), "is not a time");
  EXPECT_CONTAINS(message_of([] { utc("mon dec 24 03:00"); }), "another day of the week");
  EXPECT_CONTAINS(message_of([] { utc("03:00 IST"); }), "give an offset");
  EXPECT_CONTAINS(message_of([] { utc("oct 25 2:30am"); }), "happened twice");
}

TEST_F(InBerlin, AWindowEndsAfterItsStart) {
  const auto end_of = [](const char* since, const char* until) {
    const UnixTime now = parse_time("2026-12-25 02:51", 0, "");
    return format_local(query::Query({{"since", since}, {"until", until}}, now).until.value());
  };
  EXPECT_EQ(end_of("02:00", "04:00"), "2026-12-25 04:00:00");
  EXPECT_EQ(end_of("11pm", "4am"), "2026-12-25 04:00:00");
  EXPECT_EQ(end_of("03:00", "04:00"), "2026-12-24 04:00:00");
  EXPECT_EQ(end_of("3d", "04:00"), "2026-12-24 04:00:00");
  EXPECT_EQ(end_of("thursday 3am", "friday 4am"), "2026-12-25 04:00:00");
  EXPECT_EQ(end_of("dec 24", "dec 26"), "2026-12-26 00:00:00");
  EXPECT_CONTAINS(message_of([&] { end_of("02:00", "yesterday 04:00"); }), "is after --until");
}

TEST_F(InBerlin, ATimeOfDayIsTheLatestPastOne) {
  EXPECT_EQ(utc("03:00"), "2026-12-25T02:00:00Z");
  EXPECT_EQ(utc("10:00"), "2026-12-25T09:00:00Z");
  EXPECT_EQ(utc("10:01"), "2026-12-24T09:01:00Z");
  EXPECT_EQ(utc("02:30", "2026-10-25T09:00:00Z"), "2026-10-25T01:30:00Z");
  EXPECT_EQ(utc("02:30", "2026-10-25T01:00:00Z"), "2026-10-25T00:30:00Z");
  EXPECT_EQ(utc("02:30", "2026-03-29T09:00:00Z"), "2026-03-28T01:30:00Z");
}

TEST_F(InBerlin, YesterdayIsADayOfTheCalendarNot24Hours) {
  EXPECT_EQ(utc("yesterday 12:00", "2026-03-29T10:00:00Z"), "2026-03-28T11:00:00Z");
  EXPECT_EQ(utc("yesterday 12:00", "2026-03-29T22:30:00Z"), "2026-03-29T10:00:00Z");
}

TEST_F(InBerlin, ASkippedOrRepeatedTimeIsNotGuessed) {
  EXPECT_CONTAINS(message_of([] { utc("2026-03-29 02:30"); }), "the clocks skipped it");
  EXPECT_CONTAINS(message_of([] { utc("2026-10-25 02:30"); }),
                  "add +0200 for the first or +0100 for the second");
  EXPECT_EQ(utc("2026-10-25 02:30 +0100"), "2026-10-25T01:30:00Z");
}

TEST_F(InBerlin, NonsenseIsRefused) {
  for (const char* text : {"",
                           "13pm",
                           "0pm",
                           "dec 32",
                           "feb 30",
                           "dec 24 0300",
                           "24 dec 15",
                           "friday 3",
                           "3am 4am",
                           "yesterday friday",
                           "3 months ago",
                           "now 2h",
                           "1,5h",
                           "today 3.5",
                           "2026-12-24-03:00",
                           "today midnight",
                           "25:00",
                           "03:60",
                           "2026-02-30",
                           "2026-12-24 03:00 x",
                           "@",
                           "@-1",
                           "@1e99",
                           "@nan",
                           "tomorrow",
                           "24/12/2026",
                           "03:"}) {
    EXPECT_CONTAINS(message_of([&] { utc(text); }), "is not a time") << text;
  }
}

TEST(Text, BrokenUtf8KeepsItsBytes) {
  EXPECT_EQ(to_utf8("caf\xE9"), "caf\\xE9");
  EXPECT_EQ(to_utf8("größ\xC3"), "größ\\xC3");
  EXPECT_EQ(to_utf8("\xED\xA0\x80\xC0\xAF"), "\\xED\\xA0\\x80\\xC0\\xAF");
  EXPECT_EQ(printable("a\x1b[2J\n\xC2\x9B"), "a\\x1B[2J\\x0A\\xC2\\x9B");
}

TEST(Text, ANameMatchesItselfEvenIfItLooksLikeAGlob) {
  EXPECT_TRUE(matches("[2001:db8::7]:161", "[2001:db8::7]:161"));
  EXPECT_TRUE(matches("web*", "web1"));
  EXPECT_FALSE(matches("web", "web1"));
}

TEST(Text, OnlyANearWordIsSuggested) {
  const std::vector<std::string_view> known{"--host", "--at", "--tag", "--since", "--interval"};
  for (const char* far : {"--sort", "--port", "--top", "--out", "--to", "-x", "--size"})
    EXPECT_LACKS(suggest(far, known), "did you mean");
  for (const char* near : {"--hots", "--hosts", "--HOST", "--hst"})
    EXPECT_EQ(suggest(near, known), "did you mean '--host'?");
  EXPECT_EQ(suggest("--intrevall", known), "did you mean '--interval'?");
}

Report sample_report() {
  return {{{"name", Unit::text, "NAME"},
           {"cpu_percent", Unit::percent, "CPU%"},
           {"mem_kib", Unit::kib, "RSS"},
           {"time", Unit::time}},
          {{"=1+1", 95.125, std::int64_t{1536}, std::int64_t{0}},
           {"a\"b,c\x1b", Cell(), Cell(), Cell()},
           {"日本", 0.0, std::int64_t{0}, Cell()}}};
}

TEST(Reports, CsvKeepsTextAsTextAndUnknownEmpty) {
  EXPECT_EQ(render(sample_report(), Format::csv),
            "name,cpu_percent,mem_kib,time\n'=1+1,95.13,1536,1970-01-01T00:00:00Z\n\"a\"\"b,c\\x1B\",,,"
            "\n日本,0,0,\n");
}

TEST(Reports, JsonIsOneArrayOfFlatObjects) {
  EXPECT_EQ(render(sample_report(), Format::json), R"([
{"name":"=1+1","cpu_percent":95.13,"mem_kib":1536,"time":"1970-01-01T00:00:00Z"},
{"name":"a\"b,c\u001b","cpu_percent":null,"mem_kib":null,"time":null},
{"name":"日本","cpu_percent":0,"mem_kib":0,"time":null}
]
)");
  EXPECT_EQ(render({{{"name"}}}, Format::json), "[]\n");
}

TEST(Reports, ATableIsAlignedAndColouredOnlyOnRequest) {
  EXPECT_EQ(render(sample_report(), Format::table),
            "NAME       CPU%      RSS\n"
            "=1+1       95.1  1.5 MiB\n"
            "a\"b,c\\x1B     -        -\n"
            "日本        0.0        0\n");
  EXPECT_CONTAINS(render(sample_report(), Format::table, true), "\x1b[31m95.1\x1b[0m");
}

TEST(Reports, ASparklineShowsGapsAndKeepsSpikes) {
  EXPECT_EQ(sparkline({0, std::nullopt, 50, 100}, 10), "▁ ▅█");
  EXPECT_EQ(sparkline({0, 0, 0, 100, 0, 0}, 3), "▁█▁");
}

}  // namespace
}  // namespace hostwalk::test
