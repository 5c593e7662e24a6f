#include "model/poll_record.hpp"

namespace hostwalk {

std::string_view to_text(Status status) {
  switch (status) {
    case Status::ok: return "ok";
    case Status::partial: return "partial";
    case Status::down: return "down";
    case Status::denied: return "denied";
    case Status::no_processes: return "no-processes";
    case Status::lost: break;
  }
  return "lost";
}

std::size_t PollRecord::bytes() const {
  std::size_t total = sizeof(PollRecord) + error.size() + system.size() + baseline.size();
  for (const Sample& sample : names) total += sizeof(Sample) + sample.label.size();
  return detail ? total + sizeof(MemoryDetail) : total;
}

}  // namespace hostwalk
