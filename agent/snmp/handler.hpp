#pragma once

// clang-format off
#include "common/netsnmp.hpp"
#include <net-snmp/agent/net-snmp-agent-includes.h>
#include <net-snmp/agent/agent_callbacks.h>
#include <net-snmp/agent/mib_modules.h>
// clang-format on

#include "agent/snmp/walks.hpp"

namespace hostwalk::agent {

/// The one raw handler behind every region, for the subagent and the standalone agent alike.
class Handler {
 public:
  /// Registers the modules' regions with the library. `checks_access` is for the standalone agent.
  Handler(Snapshots& snapshots, const std::vector<Module>& modules, bool checks_access);
  Handler(const Handler&) = delete;

  /// Claims a part of a registered region from the master. Registering it here as well would split that
  /// region, and the library would then send each piece to the master as a duplicate.
  static void claim_from_master(Oid region);

  /// Answers the search ranges of an AgentX GETNEXT in place, and returns their walk. If one of them is not
  /// within a single region, it changes nothing and returns null.
  Walks::Walk* answer_ranges(netsnmp_pdu& request);
  bool must_wait(const Walks::Walk& walk) const { return walks_.must_wait(walk); }

  void expire_walks() { walks_.expire(); }

  /// Sends the answers that no longer wait for another walk. Call after each round of the library's loop.
  void send_held_answers();

 private:
  static int dispatch(netsnmp_mib_handler* handler, netsnmp_handler_registration* registration,
                      netsnmp_agent_request_info* info, netsnmp_request_info* requests);
  void get(netsnmp_agent_request_info* info, netsnmp_request_info* requests);
  void get_next(netsnmp_agent_request_info* info, netsnmp_request_info* requests, OidView region);
  void fill(netsnmp_agent_request_info* info, netsnmp_request_info& request, OidView region,
            Walks::Walk& walk);

  Snapshots& snapshots_;
  std::vector<Oid> regions_;
  Catalog catalog_;
  Walks walks_;
  bool checks_access_;
  unsigned wake_up_alarm_ = 0;
};

}  // namespace hostwalk::agent
