#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "storage/sqlite/rows.hpp"

namespace hostwalk::storage {

/// The names table as the writer sees it: gives labels their ids, and limits how fast a host can add names.
class NameTable {
 public:
  /// A host may add this many idle names at once, and then one every kSecondsForNewName.
  static constexpr std::int64_t kMostNewNames = 5000;
  static constexpr std::int64_t kSecondsForNewName = 36;

  /// Adds the label if it is new, and notes that it was in use on `day`.
  LabelId id_of(Connection& db, const std::string& label, UnixTime day);

  /// Some hosts make names that never repeat, such as job-1234, and would fill the file with them. So an idle
  /// name that the file has never held costs the host some of an allowance. Once that is used up, such names
  /// are added up as kOverflowName. A busy name is always admitted. The same goes for users, services and
  /// commands.
  ///
  /// Returns the record as it is to be stored, or nothing if it can be stored as it is.
  std::optional<PollRecord> admit(Connection& db, const PollRecord& record, Host& host);

  /// After a rollback, or when names may have expired.
  void forget() { known_.clear(); }

 private:
  struct Entry {
    LabelId id = 0;
    UnixTime last_day = 0;
  };

  /// Null if the file lacks it.
  Entry* find(Connection& db, const std::string& label);

  boost::unordered_flat_map<std::string, Entry, std::hash<std::string>> known_;
};

}  // namespace hostwalk::storage
