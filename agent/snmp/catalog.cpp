#include "agent/snmp/catalog.hpp"

namespace hostwalk::agent {
namespace {

const Rows kScalarRows{[](View&) -> std::size_t { return 1; },
                       [](View&, std::size_t, Oid& name) { name.push_back(0); }};

/// The first row whose index is after `index`, or is it if `inclusive`.
std::size_t first_row_from(View& view, const Rows& rows, OidView index, bool inclusive) {
  std::size_t low = 0;
  std::size_t high = index.empty() ? 0 : rows.count(view);
  Oid candidate;
  while (low < high) {
    const std::size_t middle = (low + high) / 2;
    candidate.clear();
    rows.append_index(view, middle, candidate);
    if (inclusive ? precedes(candidate, index) : !precedes(index, candidate)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace

const Rows kProcessRows{
    [](View& view) { return view.processes().processes.size(); },
    [](View& view, std::size_t row, Oid& name) { name.push_back(process_at(view, row).pid); }};

const Process& process_at(View& view, std::size_t row) { return view.processes().processes[row]; }

Value saturated(OptionalInt figure) {
  return figure ? Value(std::clamp<std::int64_t>(*figure, INT32_MIN, INT32_MAX)) : Value();
}

Object scalar(Oid oid, SnmpType type, std::function<Value(View&)> read) {
  return {std::move(oid), type, &kScalarRows,
          [read = std::move(read)](View& view, std::size_t) { return read(view); }};
}

Catalog::Catalog(std::vector<Object> objects) : objects_(std::move(objects)) {
  std::ranges::sort(objects_, precedes, &Object::oid);
}

const Object* Catalog::object_of(OidView name) const {
  const auto after = std::ranges::upper_bound(objects_, name, precedes,
                                              [](const Object& object) { return OidView(object.oid); });
  return after != objects_.begin() && starts_with(name, std::prev(after)->oid) ? &*std::prev(after) : nullptr;
}

Value Catalog::get(View& view, const Object& object, OidView name) const {
  const OidView index = name.subspan(object.oid.size());
  const std::size_t row = first_row_from(view, *object.rows, index, true);
  if (row >= object.rows->count(view)) return {};
  Oid found;
  object.rows->append_index(view, row, found);
  return std::ranges::equal(found, index) ? object.read(view, row) : Value();
}

std::optional<Catalog::Instance> Catalog::first_from(View& view, OidView name, bool inclusive,
                                                     OidView region) const {
  if (precedes(name, region)) name = region;
  Instance instance{object_of(name)};
  if (instance.object != nullptr) {
    instance.row =
        first_row_from(view, *instance.object->rows, name.subspan(instance.object->oid.size()), inclusive);
  } else {
    instance.object = std::to_address(std::ranges::upper_bound(
        objects_, name, precedes, [](const Object& object) { return OidView(object.oid); }));
  }
  return skip_absent(view, instance, region) ? std::optional(std::move(instance)) : std::nullopt;
}

bool Catalog::advance(View& view, Instance& instance, OidView region) const {
  ++instance.row;
  return skip_absent(view, instance, region);
}

/// Stays, or moves on to the first instance that is present.
bool Catalog::skip_absent(View& view, Instance& instance, OidView region) const {
  for (; instance.object != objects_.data() + objects_.size() && starts_with(instance.object->oid, region);
       ++instance.object, instance.row = 0) {
    const Object& object = *instance.object;
    for (const std::size_t count = object.rows->count(view); instance.row < count; ++instance.row) {
      instance.value = object.read(view, instance.row);
      if (!instance.value.present()) continue;
      instance.name = object.oid;
      object.rows->append_index(view, instance.row, instance.name);
      return true;
    }
  }
  return false;
}

}  // namespace hostwalk::agent
