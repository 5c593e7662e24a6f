#include "storage/sqlite/sqlite.hpp"

#include <sqlite3.h>
#include <xxhash.h>

#include <array>
#include <thread>

namespace hostwalk::storage {
namespace {

bool means_damage(int code) { return code == SQLITE_CORRUPT || code == SQLITE_NOTADB; }

constexpr int kWriterPatienceMs = 1000, kReaderPatienceMs = 5000;

/// Each value adds its type and its number or length, as nine bytes, and then its text or blob. Each
/// piece that is hashed seeds the next, so where the pieces are cut is part of the file format.
template <typename ValueAt>
std::int64_t checksum_of_values(std::size_t count, ValueAt value_at) {
  std::uint64_t checksum = 0;
  std::string small_parts;  // gathered, as a call costs more than nine bytes do
  const auto add = [&](const void* bytes, std::size_t size) {
    if (size > 0) checksum = XXH3_64bits_withSeed(bytes, size, checksum);
  };
  small_parts.reserve(9 * count);
  for (std::size_t i = 0; i < count; ++i) {
    sqlite3_value* const value = value_at(static_cast<int>(i));
    const int type = sqlite3_value_type(value);
    const bool has_bytes = type == SQLITE_TEXT || type == SQLITE_BLOB;
    const void* const bytes = has_bytes ? sqlite3_value_blob(value) : nullptr;
    const std::uint64_t number = has_bytes ? sqlite3_value_bytes(value) : sqlite3_value_int64(value);
    std::array<char, 9> part{static_cast<char>(type)};
    for (std::size_t byte = 0; byte < 8; ++byte) part[byte + 1] = static_cast<char>(number >> 8 * byte);
    small_parts.append(part.data(), part.size());
    if (!has_bytes) continue;
    add(small_parts.data(), small_parts.size());
    small_parts.clear();
    add(bytes, number);
  }
  add(small_parts.data(), small_parts.size());
  return static_cast<std::int32_t>(checksum);  // signed, it takes SQLite four bytes
}

void row_checksum(sqlite3_context* context, int count, sqlite3_value** values) {
  sqlite3_result_int64(context, checksum_of_values(count, [&](int i) { return values[i]; }));
}

/// A URI, so that no file name is taken for ":memory:" or for options.
std::string file_uri(std::string_view path, Connection::Mode mode) {
  if (mode == Connection::Mode::in_memory) return ":memory:";
  std::string uri = path.starts_with('/') ? "file://" : "file:./";
  for (const char c : path)
    uri += c == '%' || c == '?' || c == '#' ? fmt::format("%{:02X}", c) : std::string(1, c);
  return mode == Connection::Mode::read_unchanging ? uri + "?immutable=1" : uri;
}

}  // namespace

SqliteError::SqliteError(int code, std::string_view path, std::string_view cause)
    : Error("{}: {}{}", path, cause,
            means_damage(code)
                ? "; the file is damaged: move it away with its -wal and -shm files, and restore a backup"
                : ""),
      code_(code),
      cause_(std::string(cause)) {}

bool SqliteError::is_damage() const { return means_damage(code_); }

bool SqliteError::is_read_only() const { return code_ == SQLITE_READONLY || code_ == SQLITE_CANTOPEN; }

bool SqliteError::is_locked() const { return code_ == SQLITE_BUSY; }

bool SqliteError::is_bad_statement() const { return code_ == SQLITE_ERROR; }

std::int64_t checksum_of(std::string_view bytes) {
  return static_cast<std::int32_t>(bytes.empty() ? 0 : XXH3_64bits(bytes.data(), bytes.size()));
}

Statement::~Statement() { sqlite3_reset(statement_); }

bool Statement::step() {
  column_ = 0;
  const int result = sqlite3_step(statement_);
  if (result != SQLITE_ROW && result != SQLITE_DONE) connection_->fail();
  return result == SQLITE_ROW;
}

void Statement::run() {
  while (step()) {
  }
  sqlite3_reset(statement_);
  bound_ = 0;
}

OptionalInt Statement::optional_int() {
  sqlite3_value* const value = sqlite3_column_value(statement_, column_++);
  return sqlite3_value_type(value) == SQLITE_NULL ? std::nullopt : OptionalInt(sqlite3_value_int64(value));
}

std::string Statement::text() {
  const int column = column_++;
  const auto* const bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return bytes == nullptr ? std::string() : std::string(bytes, sqlite3_column_bytes(statement_, column));
}

std::size_t Statement::width() const { return sqlite3_column_count(statement_); }

bool Statement::matches_checksum(std::size_t columns) const {
  return checksum_of_values(columns, [&](int i) { return sqlite3_column_value(statement_, i); }) ==
         sqlite3_column_int64(statement_, static_cast<int>(columns));
}

Statement& Statement::bind_row(const Statement& row) {
  for (int i = 0; std::cmp_less(i, row.width()); ++i) {
    if (sqlite3_bind_value(statement_, ++bound_, sqlite3_column_value(row.statement_, i)) != SQLITE_OK)
      connection_->fail();
  }
  return *this;
}

void Statement::bind_next(TextOrNull value) {
  if (value.text.empty()) {
    bind_next(OptionalInt());
  } else {
    bind_next(value.text);
  }
}

void Statement::bind_next(std::int64_t value) {
  if (sqlite3_bind_int64(statement_, ++bound_, value) != SQLITE_OK) connection_->fail();
}

void Statement::bind_next(const OptionalInt& value) {
  if (value) {
    bind_next(*value);
  } else if (sqlite3_bind_null(statement_, ++bound_) != SQLITE_OK) {
    connection_->fail();
  }
}

void Statement::bind_next(std::string_view value) {
  const char* const bytes = value.empty() ? "" : value.data();
  if (sqlite3_bind_text64(statement_, ++bound_, bytes, value.size(), SQLITE_TRANSIENT, SQLITE_UTF8) !=
      SQLITE_OK)
    connection_->fail();
}

void Statement::bind_next(Blob value) {
  const char* const bytes = value.bytes.empty() ? "" : value.bytes.data();
  if (sqlite3_bind_blob64(statement_, ++bound_, bytes, value.bytes.size(), SQLITE_TRANSIENT) != SQLITE_OK)
    connection_->fail();
}

Connection::Connection(std::string path, Mode mode)
    : path_(std::move(path)), handle_(nullptr, sqlite3_close) {
  // Counting SQLite's memory takes a global lock at each allocation.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  const int access =
      mode == Mode::write || mode == Mode::in_memory ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(file_uri(path_, mode).c_str(), &opened,
                                     access | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  if (result != SQLITE_OK) fail();
  sqlite3_busy_timeout(opened, mode == Mode::write ? kWriterPatienceMs : kReaderPatienceMs);
  if (sqlite3_create_function(opened, "row_checksum", -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr,
                              row_checksum, nullptr, nullptr) != SQLITE_OK)
    fail();
  // Keep the -wal and -shm files on closing: a user who cannot write to the folder needs them to read.
  int persist = 1;
  sqlite3_file_control(opened, "main", SQLITE_FCNTL_PERSIST_WAL, &persist);
}

sqlite3_stmt* Connection::prepare(std::string_view sql) {
  if (const auto found = prepared_.find(sql); found != prepared_.end()) return found->second.get();
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v3(handle(), sql.data(), static_cast<int>(sql.size()), SQLITE_PREPARE_PERSISTENT,
                         &statement, nullptr) != SQLITE_OK)
    fail();
  prepared_.try_emplace(std::string(sql), statement, sqlite3_finalize);
  return statement;
}

void Connection::run_script(const std::string& sql) const {
  if (sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail();
}

void Connection::transaction(const std::function<void()>& work) {
  run("BEGIN IMMEDIATE");
  try {
    work();
    run("COMMIT");
  } catch (...) {
    // This fails where the error has rolled back already, as a full disk may.
    sqlite3_exec(handle(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

bool Connection::checkpoint(int mode, std::chrono::milliseconds patience) const {
  // Many short tries, because SQLite's own waiting can go on for a slot that a newer reader has taken since.
  const auto end = std::chrono::steady_clock::now() + patience;
  const auto is_done = [&] {
    return sqlite3_wal_checkpoint_v2(handle(), nullptr, mode, nullptr, nullptr) == SQLITE_OK;
  };
  sqlite3_busy_timeout(handle(), 0);
  bool done = is_done();
  while (!done && sqlite3_errcode(handle()) == SQLITE_BUSY && std::chrono::steady_clock::now() < end) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    done = is_done();
  }
  sqlite3_busy_timeout(handle(), kWriterPatienceMs);
  return done;
}

void Connection::fail_as_damaged(std::string_view cause) const {
  throw SqliteError(SQLITE_CORRUPT, path_, cause);
}

void Connection::fail() const {
  const int code = sqlite3_errcode(handle());
  std::string cause = sqlite3_errmsg(handle());
  const int system_code = sqlite3_system_errno(handle());
  if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && system_code != 0)
    cause += " (" + errno_text(system_code) + ")";
  throw SqliteError(code, path_, cause);
}

std::string placeholders(std::size_t count) {
  std::string text = "?";
  while (count-- > 1) text += ", ?";
  return text;
}

}  // namespace hostwalk::storage
