#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.hpp"
#include "common/optional_int.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace hostwalk::storage {

class SqliteError : public Error {
 public:
  SqliteError(int code, std::string_view path, std::string_view cause);

  /// The file is broken, as opposed to locked, full or out of reach for now.
  bool is_damage() const;
  bool is_read_only() const;
  bool is_locked() const;
  /// The SQL itself is at fault, and not the file or the disk.
  bool is_bad_statement() const;
  /// The message without the file's name and the advice.
  std::string cause() const { return cause_.what(); }

 private:
  int code_;
  std::runtime_error cause_;  ///< which, unlike a string, can be copied without throwing
};

struct Blob {
  std::string_view bytes;
};

/// Empty text is stored as NULL.
struct TextOrNull {
  std::string_view text;
};

/// 32 bits of the XXH3 hash of some bytes, or 0 for none.
std::int64_t checksum_of(std::string_view bytes);

class Connection;

/// One run of a prepared statement. Values are bound, and columns read, from left to right.
class Statement {
 public:
  Statement(Connection& connection, sqlite3_stmt* statement)
      : connection_(&connection), statement_(statement) {}
  Statement(Statement&& other) noexcept
      : connection_(other.connection_),
        statement_(std::exchange(other.statement_, nullptr)),
        bound_(other.bound_) {}
  ~Statement();

  template <typename... Values>
  Statement& bind(const Values&... values) {
    (bind_next(values), ...);
    return *this;
  }

  /// Binds all columns of the present row of another statement.
  Statement& bind_row(const Statement& row);

  /// Moves to the next row, if there is one.
  bool step();
  /// Runs to the end and leaves the statement ready for new values.
  void run();

  OptionalInt optional_int();
  std::int64_t number() { return optional_int().value_or(0); }
  /// Text or a blob; empty for NULL.
  std::string text();
  void skip(int columns) { column_ += columns; }
  std::size_t width() const;

  /// Whether the row's first `columns` columns have the checksum that the next one holds. The SQL function
  /// row_checksum() gives that for its arguments.
  bool matches_checksum(std::size_t columns) const;

  Connection& connection() const { return *connection_; }

 private:
  void bind_next(std::int64_t value);
  void bind_next(const OptionalInt& value);
  void bind_next(std::string_view value);
  void bind_next(TextOrNull value);
  void bind_next(Blob value);

  Connection* connection_;
  sqlite3_stmt* statement_;
  int bound_ = 0;
  int column_ = 0;
};

/// A connection for one thread at a time. Failures are SqliteErrors that name the file.
class Connection {
 public:
  enum class Mode {
    read,
    read_unchanging,
    write,
    in_memory,  ///< a new, empty database; the path is only for messages
  };
  Connection(std::string path, Mode mode);

  /// Statements are prepared once, so one text cannot be running twice.
  template <typename... Values>
  Statement query(std::string_view sql, const Values&... values) {
    Statement statement(*this, prepare(sql));
    statement.bind(values...);
    return statement;
  }

  template <typename... Values>
  void run(std::string_view sql, const Values&... values) {
    query(sql, values...).run();
  }

  /// The first column of the first row.
  template <typename... Values>
  OptionalInt optional_int(std::string_view sql, const Values&... values) {
    Statement statement = query(sql, values...);
    return statement.step() ? statement.optional_int() : std::nullopt;
  }

  /// The first column of all rows.
  template <typename... Values>
  std::vector<std::int64_t> numbers(std::string_view sql, const Values&... values) {
    std::vector<std::int64_t> found;
    for (Statement statement = query(sql, values...); statement.step();) found.push_back(statement.number());
    return found;
  }

  /// Copies the write-ahead log into the file, in one of SQLite's modes, waiting up to `patience` for readers
  /// that are in the way. Returns whether it did all that the mode asks for.
  bool checkpoint(int mode, std::chrono::milliseconds patience) const;

  /// Several statements without values.
  void run_script(const std::string& sql) const;

  /// Runs `work` in a write transaction, and rolls it back if anything throws.
  void transaction(const std::function<void()>& work);

  const std::string& path() const { return path_; }
  sqlite3* handle() const { return handle_.get(); }

  [[noreturn]] void fail() const;
  [[noreturn]] void fail_as_damaged(std::string_view cause) const;

 private:
  sqlite3_stmt* prepare(std::string_view sql);

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>, std::less<>> prepared_;
};

/// "?, ?, ?"
std::string placeholders(std::size_t count);

}  // namespace hostwalk::storage
