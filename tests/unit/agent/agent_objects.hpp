#pragma once

#include "agent/snmp/walks.hpp"
#include "mibs/hostwalk_oids.hpp"
#include "mibs/standard_oids.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/fake_proc.hpp"
#include "tests/support/sim_agent.hpp"

namespace hostwalk::test {

/// The agent's objects over a folder that stands in for /proc, without Net-SNMP.
class AgentObjects : public testing::Test {
 protected:
  static agent::Catalog whole_catalog() {
    std::vector<agent::Object> objects = agent::standard_module().objects;
    for (agent::Object& object : agent::hostwalk_module().objects) objects.push_back(std::move(object));
    return agent::Catalog(std::move(objects));
  }

  agent::Snapshots& snapshots() {
    settings.proc_root = proc.proc();
    settings.sys_root = proc.sys();
    settings.var_root = dir.path();
    return snapshots_ ? *snapshots_ : snapshots_.emplace(settings);
  }
  void restart() { snapshots_.reset(); }

  agent::Value get(const Oid& object, OidView index) {
    agent::View view(snapshots());
    view.begin_request();
    const Oid name = child(object, index);
    return catalog.get(view, *catalog.object_of(name), name);
  }
  OptionalInt number(const Oid& object, const Oid& index = {0}) {
    const agent::Value value = get(object, index);
    return value.present() ? OptionalInt(std::get<std::int64_t>(value.content)) : std::nullopt;
  }
  std::string text(const Oid& object, SubId index) {
    return std::get<std::string>(get(object, Oid{index}).content);
  }
  OptionalInt count_of(const std::string& name) { return number(kNameCount, string_index(name)); }
  OptionalInt pool(Pool which) { return number(mib::hwPoolSize, {static_cast<SubId>(which) + 1}); }
  void read_rules(const std::string& toml) {
    settings.groups = read_group_rules(ConfigTable::load(dir.write("rules", toml)), true);
  }

  FakeProc proc;
  TempDir dir;
  agent::Settings settings;
  agent::Catalog catalog = whole_catalog();

 private:
  std::optional<agent::Snapshots> snapshots_;
};

}  // namespace hostwalk::test
