#include "agent/snmp/shortcut.hpp"

#include <memory>
#include <tuple>

namespace hostwalk::agent {
namespace {

// From RFC 2741, section 6.1. The library does not install its AgentX headers.
constexpr int kAgentXGetNext = 6, kAgentXResponse = 18;
constexpr unsigned kNonDefaultContext = 0x08;

// These are global, because the library uses the session's one context pointer itself.
Handler* direct_handler = nullptr;
netsnmp_callback callback_of_library = nullptr;

using Message = std::unique_ptr<netsnmp_pdu, decltype(&snmp_free_pdu)>;

/// The session may have been closed while the response was held. The library frees what it has sent.
void respond(netsnmp_session* session, Message response) {
  if (snmp_sess_pointer(session) != nullptr && snmp_send(session, response.get()) != 0)
    std::ignore = response.release();
}

void try_to_answer(netsnmp_session* session, netsnmp_pdu& request) {
  Walks::Walk* const walk = direct_handler->answer_ranges(request);
  if (walk == nullptr) return;
  // The library still gets the request, so that it puts off its next ping. Marked as a response, it is
  // otherwise ignored.
  request.command = kAgentXResponse;
  request.version = session->version;
  netsnmp_variable_list* const values = std::exchange(request.variables, nullptr);
  Message response(snmp_clone_pdu(&request), snmp_free_pdu);
  if (response == nullptr) return snmp_free_varbind(values);
  response->variables = values;
  if (direct_handler->must_wait(*walk)) {
    walk->send_held_answer = [session, held = std::make_shared<Message>(std::move(response))] {
      respond(session, std::move(*held));
    };
  } else {
    respond(session, std::move(response));
  }
}

int take_message(int operation, netsnmp_session* session, int id, netsnmp_pdu* message, void* context) {
  if (operation == NETSNMP_CALLBACK_OP_RECEIVED_MESSAGE && message->command == kAgentXGetNext &&
      (message->flags & kNonDefaultContext) == 0)
    try_to_answer(session, *message);
  return callback_of_library(operation, session, id, message, context);
}

}  // namespace

void answer_walks_directly(Handler& handler) {
  direct_handler = &handler;
  const auto on_new_session = [](int /*major*/, int /*minor*/, void* session, void* /*unused*/) {
    callback_of_library = std::exchange(static_cast<netsnmp_session*>(session)->callback, take_message);
    return SNMPERR_SUCCESS;
  };
  snmp_register_callback(SNMP_CALLBACK_APPLICATION, SNMPD_CALLBACK_INDEX_START, on_new_session, nullptr);
}

}  // namespace hostwalk::agent
