#include "agent/snmp/handler.hpp"

#include "common/error.hpp"
#include "common/text.hpp"

namespace hostwalk::agent {
namespace {

/// snmpd's own modules have 127, and the lower one wins.
constexpr int kPriority = 100;

std::vector<Object> all_objects(const std::vector<Module>& modules) {
  std::vector<Object> objects;
  for (const Module& module : modules)
    objects.insert(objects.end(), module.objects.begin(), module.objects.end());
  return objects;
}

OidView name_of(const netsnmp_variable_list& variable) { return {variable.name, variable.name_length}; }

/// In an AgentX GETNEXT, a variable's name starts a range, and its value ends it.
OidView end_of_range(const netsnmp_variable_list& range) {
  return {range.val.objid, range.val_len / sizeof(SubId)};
}

/// snmpd ends a range inside the region, or at the region's next sibling: at ...25.4.3 for ...25.4.2.
bool is_within(const netsnmp_variable_list& range, OidView region) {
  const OidView end = end_of_range(range);
  const bool ends_with_region = end.size() == region.size() && end.back() == region.back() + 1 &&
                                starts_with(end, region.first(region.size() - 1));
  return starts_with(name_of(range), region) && (ends_with_region || starts_with(end, region));
}

bool may_see(netsnmp_pdu& request, Catalog::Instance& instance) {
  std::size_t length = instance.name.size();
  return in_a_view(instance.name.data(), &length, &request, static_cast<int>(instance.object->type)) ==
         VACM_SUCCESS;
}

void set_value(netsnmp_variable_list* variable, SnmpType type, const Value& value) {
  const auto tag = static_cast<u_char>(type);
  if (const auto* text = std::get_if<std::string>(&value.content)) {
    snmp_set_var_typed_value(variable, tag, text->data(), text->size());
  } else if (const auto* name = std::get_if<Oid>(&value.content)) {
    snmp_set_var_typed_value(variable, tag, name->data(), name->size() * sizeof(SubId));
  } else if (const std::int64_t number = std::get<std::int64_t>(value.content); type == SnmpType::counter64) {
    const counter64 halves{static_cast<u_long>(number) >> 32, static_cast<std::uint32_t>(number)};
    snmp_set_var_typed_value(variable, tag, &halves, sizeof halves);
  } else {
    snmp_set_var_typed_integer(variable, tag,
                               type == SnmpType::integer ? number : static_cast<std::uint32_t>(number));
  }
}

}  // namespace

Handler::Handler(Snapshots& snapshots, const std::vector<Module>& modules, bool checks_access)
    : snapshots_(snapshots),
      catalog_(all_objects(modules)),
      walks_(snapshots, catalog_),
      checks_access_(checks_access) {
  for (const Module& module : modules) {
    for (const Oid& region : module.regions) {
      regions_.push_back(region);
      netsnmp_handler_registration* const registration = netsnmp_create_handler_registration(
          "hostwalk", dispatch, region.data(), region.size(), HANDLER_CAN_RONLY | HANDLER_CAN_GETBULK);
      registration->priority = kPriority;
      registration->handler->myvoid = this;
      if (netsnmp_register_handler(registration) != MIB_REGISTERED_OK)
        throw Error("cannot register {}", dotted(region));
    }
  }
}

void Handler::claim_from_master(Oid region) {
  register_parameters parameters{.name = region.data(), .namelen = region.size(), .priority = kPriority};
  snmp_call_callbacks(SNMP_CALLBACK_APPLICATION, SNMPD_CALLBACK_REGISTER_OID, &parameters);
}

int Handler::dispatch(netsnmp_mib_handler* handler, netsnmp_handler_registration* registration,
                      netsnmp_agent_request_info* info, netsnmp_request_info* requests) {
  auto& self = *static_cast<Handler*>(handler->myvoid);
  if (info->mode == MODE_GET) self.get(info, requests);
  if (info->mode == MODE_GETNEXT || info->mode == MODE_GETBULK)
    self.get_next(info, requests, {registration->rootoid, registration->rootoid_len});
  return SNMP_ERR_NOERROR;
}

void Handler::get(netsnmp_agent_request_info* info, netsnmp_request_info* requests) {
  View view(snapshots_);
  view.begin_request();
  for (netsnmp_request_info* request = requests; request != nullptr; request = request->next) {
    if (request->processed != 0) continue;
    const OidView name = name_of(*request->requestvb);
    const Object* const object = catalog_.object_of(name);
    const Value value = object != nullptr ? catalog_.get(view, *object, name) : Value();
    if (value.present()) {
      set_value(request->requestvb, object->type, value);
    } else {
      netsnmp_set_request_error(info, request, object != nullptr ? SNMP_NOSUCHINSTANCE : SNMP_NOSUCHOBJECT);
    }
  }
}

void Handler::get_next(netsnmp_agent_request_info* info, netsnmp_request_info* requests, OidView region) {
  std::vector<OidView> names;
  for (const netsnmp_request_info* request = requests; request != nullptr; request = request->next)
    names.push_back(name_of(*request->requestvb));
  if (names.empty()) return;
  const netsnmp_pdu& pdu = *info->asp->pdu;
  Walks::Origin origin{.transaction = pdu.transid};
  // Only the standalone agent sees the manager's address.
  if (checks_access_ && pdu.transport_data != nullptr) {
    origin.manager = stable_hash(
        {static_cast<const char*>(pdu.transport_data), static_cast<std::size_t>(pdu.transport_data_length)});
  }
  Walks::Walk& walk = walks_.find(names, origin);
  for (netsnmp_request_info* request = requests; request != nullptr; request = request->next) {
    if (request->processed == 0) fill(info, *request, region, walk);
  }
  if (!walks_.must_wait(walk)) return;
  // The library keeps a request, and holds back its answer, for as long as it is marked as delegated.
  netsnmp_handler_mark_requests_as_delegated(requests, REQUEST_IS_DELEGATED);
  walk.send_held_answer = [requests] {
    netsnmp_handler_mark_requests_as_delegated(requests, REQUEST_IS_NOT_DELEGATED);
  };
}

Walks::Walk* Handler::answer_ranges(netsnmp_pdu& request) {
  std::vector<OidView> names, regions;
  for (const netsnmp_variable_list* range = request.variables; range != nullptr;
       range = range->next_variable) {
    const auto region =
        std::ranges::find_if(regions_, [&](const Oid& each) { return is_within(*range, each); });
    if (region == regions_.end()) return nullptr;
    names.push_back(name_of(*range));
    regions.emplace_back(*region);
  }
  if (names.empty()) return nullptr;
  auto region = regions.begin();
  Walks::Walk& walk = walks_.find(names, {.transaction = request.transid});
  for (netsnmp_variable_list* range = request.variables; range != nullptr; range = range->next_variable) {
    auto instance =
        catalog_.first_from(walk.view, name_of(*range), range->type == ASN_PRIV_INCL_RANGE, *region++);
    if (instance && precedes(instance->name, end_of_range(*range))) {
      snmp_set_var_objid(range, instance->name.data(), instance->name.size());
      set_value(range, instance->object->type, instance->value);
      walk.returned.push_back(std::move(instance->name));
    } else {
      snmp_set_var_typed_value(range, SNMP_ENDOFMIBVIEW, nullptr, 0);
    }
  }
  return &walk;
}

void Handler::send_held_answers() {
  if (walks_.release_answers()) netsnmp_check_outstanding_agent_requests();
  // The other walk may have ended, and then no request will wake the loop.
  const bool is_holding = walks_.holds_answers();
  if (is_holding && wake_up_alarm_ == 0) {
    wake_up_alarm_ = snmp_alarm_register_hr({.tv_usec = 20'000}, SA_REPEAT, [](unsigned, void*) {}, nullptr);
  } else if (!is_holding && wake_up_alarm_ != 0) {
    snmp_alarm_unregister(std::exchange(wake_up_alarm_, 0));
  }
}

/// Answers one GETNEXT, or all repetitions of a GETBULK. A value that is left unset makes the library go on
/// in the next region.
void Handler::fill(netsnmp_agent_request_info* info, netsnmp_request_info& request, OidView region,
                   Walks::Walk& walk) {
  const OidView end(request.range_end, request.range_end_len);
  auto instance = catalog_.first_from(walk.view, name_of(*request.requestvb), request.inclusive != 0, region);
  for (bool found = instance.has_value(); found && (end.empty() || precedes(instance->name, end));
       found = catalog_.advance(walk.view, *instance, region)) {
    // The library checks the manager's view only for the first values of a GETBULK that is filled at once.
    if (checks_access_ && !may_see(*info->asp->pdu, *instance)) continue;
    snmp_set_var_objid(request.requestvb, instance->name.data(), instance->name.size());
    set_value(request.requestvb, instance->object->type, instance->value);
    if (info->mode != MODE_GETBULK || request.repeat <= 0 || request.requestvb->next_variable == nullptr) {
      walk.returned.push_back(std::move(instance->name));
      return;
    }
    --request.repeat;
    request.inclusive = 0;
    request.requestvb = request.requestvb->next_variable;
    snmp_set_var_objid(request.requestvb, instance->name.data(), instance->name.size());
    request.requestvb->type = ASN_NULL;
  }
}

}  // namespace hostwalk::agent
