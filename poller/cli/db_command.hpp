#pragma once

#include "common/report.hpp"

/// `hostwalk db check`, `backup`, `upgrade` and `info`. Each returns the exit status.
namespace hostwalk::cli {

int run_db_check(const std::string& path, Format format);
int run_db_backup(const std::string& path, const std::string& destination);
int run_db_upgrade(const std::string& path);
int run_db_info(const std::string& path, Format format);

}  // namespace hostwalk::cli
