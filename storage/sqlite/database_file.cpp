#include "storage/sqlite/database_file.hpp"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "common/text.hpp"
#include "common/time_text.hpp"
#include "storage/sqlite/schema.hpp"

namespace hostwalk::storage {
namespace {

namespace fs = std::filesystem;

/// The file's size; 0 if it is not there.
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
  if (const auto version = db.optional_int("PRAGMA user_version"); version > schema_version()) {
    throw Error("{} has schema version {}, from a newer hostwalk; this one knows up to version {}", path,
                *version, schema_version());
  }
  return db;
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
  db.run(R"(SELECT (SELECT sum(hour_id) FROM hosts), (SELECT max(id) FROM names), (SELECT max(id) FROM polls),
                   (SELECT max(id) FROM hours), (SELECT max(id) FROM days), (SELECT max(poll_id) FROM samples),
                   (SELECT max(period_id) FROM hour_usage), (SELECT max(period_id) FROM day_usage))");
}

/// The lock is a file of its own, because SQLite's locks on the database come and go.
Descriptor take_lock(const std::string& path) {
  const std::string lock_path = path + "-lock";
  Descriptor lock(open(lock_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0660));
  if (!lock) throw Error("cannot write to the database {}: {}: {}", path, lock_path, errno_text(errno));
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw Error("cannot lock {}: {}", lock_path, errno_text(errno));
    throw Error("another poller is writing to {} ({}); stop it, or name another file with --db", path,
                trim(read_descriptor(lock.get(), 200).bytes));
  }
  // Padded to overwrite an earlier holder. It is only for the message above, so a full disk may refuse it.
  const std::string holder =
      fmt::format("{:80}\n", fmt::format("pid {}, since {}", getpid(), format_local(unix_now())));
  [[maybe_unused]] const ssize_t written = write(lock.get(), holder.data(), holder.size());
  return lock;
}

/// Builds the file aside and renames it, so that no crash leaves half a database.
void create(const std::string& path) {
  const std::string draft = path + "-new";
  for (const std::string& leftover : {draft, draft + "-journal", path + "-wal", path + "-shm"})
    unlink(leftover.c_str());
  const Descriptor file(open(draft.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (!file) throw Error("cannot create the database {}: {}", path, errno_text(errno));
  if (struct stat prepared{}; stat(path.c_str(), &prepared) == 0) fchmod(file.get(), prepared.st_mode);
  {
    Connection db(draft, Connection::Mode::write);
    db.run("PRAGMA auto_vacuum = INCREMENTAL");  // only has an effect before the first table
    migrate(db, migrations());
  }
  if (rename(draft.c_str(), path.c_str()) != 0)
    throw Error("cannot create the database {}: {}", path, errno_text(errno));
}

}  // namespace

Connection open_for_reading(const std::string& path) {
  if (size_of(path) == 0)
    throw Error("there is no history in {}; run `hostwalk poll HOST` first, or name another file with --db",
                path);
  Connection db = open_checked(path);
  if (db.optional_int("PRAGMA user_version") < schema_version()) {
    throw Error("{} has an older schema; `hostwalk poll` upgrades it when it starts", path);
  }
  return db;
}

WritableDatabase open_for_writing(const std::string& path) {
  if (size_of(path) > 0) {
    Connection db = open_checked(path);
    require_sound(db);
    if (access(path.c_str(), W_OK) != 0)
      throw Error("cannot write to the database {}: {}", path, errno_text(errno));
  }
  // Two spellings of one file must meet at one lock.
  const std::string real_path = fs::weakly_canonical(path);
  Descriptor lock = take_lock(real_path);
  if (size_of(real_path) == 0) create(real_path);

  Connection db(path, Connection::Mode::write);
  db.run_script(R"(PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF;
                   PRAGMA cache_size = -8000; PRAGMA wal_autocheckpoint = 4000;
                   PRAGMA journal_size_limit = 33554432; PRAGMA temp_store = MEMORY)");
  migrate(db, migrations());
  return {std::move(lock), std::move(db)};
}

}  // namespace hostwalk::storage
