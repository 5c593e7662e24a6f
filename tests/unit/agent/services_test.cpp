#include "agent/linux/container_names.hpp"
#include "agent/snapshot/victims.hpp"
#include "tests/support/child.hpp"
#include "tests/support/expect.hpp"

namespace hostwalk::agent {
namespace {

TEST(Services, AreUnitsContainersAndPodsUnderTheirOwnNamesWhereThoseCanBeRead) {
  const std::string named(64, 'a');
  const std::string unnamed(64, 'b');
  const test::TempDir var;
  var.write("lib/docker/containers/" + named + "/config.v2.json", R"({"Name": "/web"})");
  var.write("log/pods/shop_cart-7d_12-34/cart/0.log", "");
  const Root root(var.path(), std::make_shared<ReadGuard>());
  const std::vector<std::pair<std::string, std::string>> cases{
      {"0::/system.slice/nginx.service", "nginx.service"},
      {"0::/system.slice/cups.service/workers", "cups.service"},
      {"0::/system.slice/docker-" + named + ".scope", "docker/web"},
      {"0::/system.slice/docker-" + named + ".scope/system.slice/cron.service", "docker/web"},
      {"0::/docker/" + unnamed, "docker/bbbbbbbbbbbb"},
      {"0::/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod12_34.slice/cri-containerd-" +
           named + ".scope",
       "pod/shop/cart-7d"},
      {"4:memory:/\n1:name=systemd:/system.slice/sshd.service\n0::/", "sshd.service"},
      {"0::/batch/night", "batch/night"},
      {"0::/", "(none)"}};
  for (const auto& [cgroups, name] : cases)
    EXPECT_EQ(read_service_name(root, parse_service(cgroups + "\n")), name);
}

TEST(OomVictims, AreNamedOnlyWhenTheKernelsCountRisesAndAreTheLargestThatEnded) {
  Victims victims;
  victims.choose(3);
  victims.suspect({.pid = 10, .rss_kib = 9000});
  victims.choose(3);
  EXPECT_TRUE(victims.latest().empty());

  victims.suspect({.pid = 11, .rss_kib = 100});
  victims.suspect({.pid = 12, .rss_kib = 5000});
  victims.choose(4);
  ASSERT_EQ(victims.latest().size(), 1U);
  EXPECT_EQ(victims.latest()[0].pid, 12);
  EXPECT_EQ(victims.latest()[0].number, 4);
}

}  // namespace
}  // namespace hostwalk::agent
