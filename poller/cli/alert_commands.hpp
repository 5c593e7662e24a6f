#pragma once

#include "common/report.hpp"
#include "poller/config/outputs.hpp"

/// `silence` and `notify`. Each returns the exit status.
namespace hostwalk::cli {

/// As they were written.
struct SilenceOptions {
  std::vector<std::string> hosts, tags, alerts;
  std::optional<std::string> duration, reason, end;
  bool list = false;
};

int run_silence(const std::string& database, const SilenceOptions& options, Format format);

/// Sends a test alert to every destination, whatever its filters.
int run_notify_test(const config::Outputs& outputs, Format format);

}  // namespace hostwalk::cli
