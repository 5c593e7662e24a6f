#pragma once

#include <variant>

#include "agent/snapshot/snapshots.hpp"
#include "mibs/oid.hpp"

namespace hostwalk::agent {

/// An object's value; by default, absent.
struct Value {
  Value() = default;
  Value(std::int64_t number) : content(number) {}
  Value(std::string text) : content(std::move(text)) {}
  Value(Oid name) : content(std::move(name)) {}
  template <typename T>
  Value(const std::optional<T>& maybe) : Value(maybe ? Value(*maybe) : Value()) {}

  bool present() const { return content.index() != 0; }

  std::variant<std::monostate, std::int64_t, std::string, Oid> content;
};

/// For an Integer32 or a Gauge32 that must not wrap.
Value saturated(OptionalInt figure);

/// A table's rows, in the order of their indexes.
struct Rows {
  std::size_t (*count)(View&);
  void (*append_index)(View&, std::size_t row, Oid& name);
};

/// A scalar, or a column of a table.
struct Object {
  Oid oid;
  SnmpType type;
  const Rows* rows;
  std::function<Value(View&, std::size_t row)> read;
};

Object scalar(Oid oid, SnmpType type, std::function<Value(View&)> read);

/// Declares the columns of one table. `Row` is what `row_at` gives for a row's number.
template <typename Row>
struct Table {
  std::vector<Object>& objects;
  Oid entry;
  const Rows* rows;
  Row (*row_at)(View&, std::size_t);

  template <typename Read>
  void column(SubId id, SnmpType type, Read read) const {
    objects.push_back(
        {child(entry, {id}), type, rows,
         [at = row_at, read](View& view, std::size_t row) -> Value { return read(at(view, row)); }});
  }
};

/// The processes, by PID.
extern const Rows kProcessRows;
const Process& process_at(View& view, std::size_t row);

/// Finds objects and their instances, in the order of a walk. It knows nothing of Net-SNMP.
class Catalog {
 public:
  explicit Catalog(std::vector<Object> objects);

  struct Instance {
    const Object* object = nullptr;
    std::size_t row = 0;
    Oid name;
    Value value;
  };

  /// The object that `name` is in, if any.
  const Object* object_of(OidView name) const;

  Value get(View& view, const Object& object, OidView name) const;

  /// The first instance after `name`, or at it if `inclusive`, that is under `region`.
  std::optional<Instance> first_from(View& view, OidView name, bool inclusive, OidView region) const;

  /// Moves to the next instance under `region`, if there is one.
  bool advance(View& view, Instance& instance, OidView region) const;

  const std::vector<Object>& objects() const { return objects_; }

 private:
  bool skip_absent(View& view, Instance& instance, OidView region) const;

  std::vector<Object> objects_;
};

/// What the agent serves, with the subtrees to register for it.
struct Module {
  std::vector<Oid> regions;
  std::vector<Object> objects;
  /// Parts of a region that snmpd registers on their own, and that must be claimed from it on their own.
  std::vector<Oid> inner_regions;
};

/// HOST-RESOURCES-MIB and UCD-SNMP-MIB's memory, with snmpd's indexes and meanings.
Module standard_module();
Module hostwalk_module();
/// HOSTWALK-MIB's tables by name, user, service and command, and that of OOM victims.
void add_usage_tables(std::vector<Object>& objects);

/// SNMPv2-MIB's system group, for when there is no snmpd to serve it.
struct SystemTexts {
  std::string contact, name, location;
};
Module system_module(const SystemTexts& texts);

}  // namespace hostwalk::agent
