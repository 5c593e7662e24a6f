#include "storage/sqlite/database_file.hpp"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "common/log.hpp"
#include "common/report.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"
#include "storage/admin/upgrade.hpp"
#include "storage/sqlite/replacement.hpp"
#include "storage/sqlite/schema.hpp"
#include "storage/sqlite/views.hpp"

namespace hostwalk::storage {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// A query upgrades a copy of an older file only up to this size, which takes a few seconds.
constexpr std::int64_t kLargestToCopy = 128 << 20;

/// Reads the header without a lock or a journal, so that nothing appears beside another program's file.
void require_ours(const std::string& path) {
  // Through SQLite: closing a descriptor of our own would drop the locks of this process's other connections.
  const Connection probe(path, Connection::Mode::read_unchanging);
  sqlite3_file* file = nullptr;
  sqlite3_file_control(probe.handle(), "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
  std::string header(100, '\0');
  file->pMethods->xRead(file, header.data(), static_cast<int>(header.size()), 0);
  if (!header.starts_with("SQLite format 3"))
    throw Error("{} is not a SQLite database; name another file with --db", path);
  constexpr std::size_t kApplicationIdOffset = 68;
  if (header.substr(kApplicationIdOffset, 4) != "HWLK") {
    throw Error("{} is another program's database; name another file with --db", path);
  }
}

Connection connect_read_only(const std::string& path) {
  try {
    Connection db(path, Connection::Mode::read);
    db.run("SELECT count(*) FROM sqlite_schema");
    return db;
  } catch (const SqliteError& error) {
    // Without write access to the folder, SQLite cannot create a missing log; but then no poller has the file
    // open.
    if (!error.is_read_only() || size_of(path + "-wal") > 0) throw;
    return {path, Connection::Mode::read_unchanging};
  }
}

Connection open_checked(const std::string& path) {
  require_ours(path);
  Connection db = connect_read_only(path);
  if (const auto version = db.optional_int("PRAGMA user_version"); version > kSchemaVersion) {
    throw Error("{} has schema version {}, from a newer hostwalk; this one knows up to version {}", path,
                *version, kSchemaVersion);
  }
  return db;
}

bool is_current_file(const std::string& path) {
  Connection db = open_checked(path);
  return is_current(db);
}

/// Reads all of a small file, and the ends of a large one's tables, where the writing happens.
void require_sound(Connection& db) {
  constexpr std::int64_t kCheckedInFull = 32 << 20;
  if (size_of(db.path()) <= kCheckedInFull) {
    Statement check = db.query("PRAGMA quick_check(1)");
    if (check.step() && check.text() != "ok")
      throw SqliteError(SQLITE_CORRUPT, db.path(), "SQLite's quick check fails");
    return;
  }
  // An older file is read in full by its upgrade.
  if (is_current(db)) {
    db.run(
        R"(SELECT (SELECT sum(last_poll_id) FROM hosts), (SELECT max(id) FROM names), (SELECT max(id) FROM blocks),
                     (SELECT max(first_id) FROM poll_times), (SELECT max(id) FROM days), (SELECT max(id) FROM events))");
  }
}

/// The lock is a file of its own, because SQLite's locks on the database come and go.
Descriptor take_lock(const std::string& path) {
  const std::string lock_path = path + "-lock";
  Descriptor lock(open(lock_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0660));
  if (!lock) throw Error("cannot write to the database {}: {}: {}", path, lock_path, errno_text(errno));
  // If root made it, as `sudo hostwalk db upgrade` can, the database's owner must still be able to take it.
  if (struct stat database{}; geteuid() == 0 && stat(path.c_str(), &database) == 0) {
    if (struct stat own{}; fstat(lock.get(), &own) == 0 && own.st_size == 0 && own.st_nlink == 1) {
      [[maybe_unused]] const int result = fchown(lock.get(), database.st_uid, database.st_gid);
    }
  }
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw Error("cannot lock {}: {}", lock_path, errno_text(errno));
    throw LockedError("another poller is writing to {} ({}); stop it, or name another file with --db", path,
                      trim(read_descriptor(lock.get(), 200).bytes));
  }
  // Padded to overwrite an earlier holder. It is only for the message above, so a full disk may refuse it.
  const std::string holder =
      fmt::format("{:80}\n", fmt::format("pid {}, since {}", getpid(), format_local(unix_now())));
  [[maybe_unused]] const ssize_t written = write(lock.get(), holder.data(), holder.size());
  return lock;
}

/// Logs a line for each tenth, and keeps a finer one up to date on a terminal.
std::function<void(double)> progress_of_upgrade() {
  return [shown = 0](double share) mutable {
    const int percent = static_cast<int>(share * 100);
    if (percent == shown) return;
    if (percent / 10 > shown / 10) log::info("upgrading: {}% done", percent);
    log::progress(percent < 100 ? fmt::format("upgrading: {}% done", percent) : "");
    shown = percent;
  };
}

/// Where the new file cannot stand for the old one in full, the old one stays, under a second name.
void keep_old_file(const std::string& path, const std::vector<std::string>& problems) {
  const std::string kept = path + "-version-1";
  std::error_code error;
  if (!fs::equivalent(path, kept, error)) fs::create_hard_link(path, kept, error);
  if (error) throw Error("{}; and it cannot be kept as {}: {}", problems.front(), kept, error.message());
  for (const std::string& problem : problems) log::warning("{}", problem);
  log::warning("the old file is kept as {}; remove it when you no longer need it", kept);
}

void upgrade(const std::string& path) try {
  const std::int64_t old_size = size_of(path);
  log::info(
      "upgrading {} ({}) to schema version {}; this needs about {} of free space, and can be interrupted",
      path, format_kib(old_size / 1024), kSchemaVersion, format_kib(old_size / 1024 / 3 + 1024));
  replace_database(path, [&](const std::string& draft) {
    Connection older(path, Connection::Mode::write);
    older.run_script("PRAGMA cache_size = -32000; SELECT count(*) FROM sqlite_schema");
    if (!older.checkpoint(SQLITE_CHECKPOINT_FULL, 10s)) older.fail();
    Connection newer(draft, Connection::Mode::write);
    // A draft that is not finished is thrown away, so it needs no journal.
    newer.run_script(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = OFF; PRAGMA cache_size "
        "= -32000");
    create_schema(newer);
    std::vector<std::string> problems = copy_users_objects(older, newer);
    if (const std::string damage = copy_version_1(older, newer, progress_of_upgrade()); !damage.empty())
      problems.push_back(damage + ", so the old file was damaged; the polls are copied as they are");
    if (!problems.empty()) keep_old_file(path, problems);
  });
  log::info("upgraded {}; it now takes {}", path, format_kib(size_of(path) / 1024));
} catch (const Error& error) {
  log::progress("");
  throw Error("cannot upgrade {}, which is unchanged: {}", path, error.what());
}

/// Checks the file, takes the poller's lock, and sees to it that the file is there and of the present
/// version.
Descriptor prepare(const std::string& path) {
  if (size_of(path) > 0) {
    Connection db = open_checked(path);
    require_sound(db);
    if (access(path.c_str(), W_OK) != 0)
      throw Error("cannot write to the database {}: {}", path, errno_text(errno));
  }
  // Two spellings of one file must meet at one lock.
  const std::string real_path = fs::weakly_canonical(path);
  Descriptor lock = take_lock(real_path);
  if (size_of(real_path) == 0) {
    replace_database(real_path, [](const std::string& draft) {
      Connection db(draft, Connection::Mode::write);
      create_schema(db);
    });
  } else if (!is_current_file(real_path)) {
    upgrade(real_path);
  }
  return lock;
}

}  // namespace

std::int64_t size_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    if (errno == ENOENT) return 0;
    if (errno == EACCES)
      throw Error(
          "cannot open the database {}: {}; use sudo or join its group, or name another file with --db", path,
          errno_text(errno));
    throw Error("cannot open the database {}: {}", path, errno_text(errno));
  }
  if (!S_ISREG(status.st_mode)) throw Error("the database {} is not a regular file", path);
  return status.st_size;
}

Connection open_as_it_is(const std::string& path) {
  if (size_of(path) == 0)
    throw Error("there is no history in {}; run `hostwalk poll HOST` first, or name another file with --db",
                path);
  return open_checked(path);
}

bool is_current(Connection& db) { return db.optional_int("PRAGMA user_version") == kSchemaVersion; }

Connection upgraded_copy(Connection& older, std::string& problem) {
  if (size_of(older.path()) > kLargestToCopy) {
    throw Error(
        "{0} is from an older hostwalk, and over {1} MiB, too large to read as it is; run `hostwalk db "
        "upgrade --db {0}`, "
        "or start the poller",
        older.path(), kLargestToCopy >> 20);
  }
  Connection copy(older.path(), Connection::Mode::in_memory);
  create_schema(copy);
  problem = copy_version_1(older, copy, [](double) {});
  return copy;
}

Connection open_for_reading(const std::string& path) {
  Connection db = open_as_it_is(path);
  if (is_current(db)) return db;
  std::string problem;
  Connection copy = upgraded_copy(db, problem);
  if (!problem.empty())
    log::warn_once(problem,
                   fmt::format("{} is damaged, and may give wrong figures for this hour: {}", path, problem));
  return copy;
}

void WritableDatabase::make_ready() {
  if (is_ready) return;
  db.run("PRAGMA journal_mode = WAL");
  db.run("PRAGMA synchronous = NORMAL");
  if (!has_current_views(db)) db.transaction([&] { update_views(db); });
  is_ready = true;
}

WritableDatabase open_for_writing(const std::string& path) {
  WritableDatabase file{prepare(path), {path, Connection::Mode::write}};
  file.db.run_script(R"(PRAGMA secure_delete = OFF; PRAGMA cache_size = -4000; PRAGMA temp_store = MEMORY;
                        PRAGMA max_page_count = 2147483646)");
  try {
    file.make_ready();
  } catch (const SqliteError& error) {
    if (!error.is_locked()) throw;
  }
  return file;
}

bool upgrade_if_older(const std::string& path) {
  if (size_of(path) == 0 || is_current_file(path)) return false;
  open_for_writing(path);
  return true;
}

}  // namespace hostwalk::storage
