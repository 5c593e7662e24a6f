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

std::vector<std::string> HostLabel::name_and_tags() const {
  std::vector<std::string> all{name};
  all.insert(all.end(), tags.begin(), tags.end());
  return all;
}

std::vector<Sample>& PollRecord::samples(Dimension dimension) {
  return dimension == kByName      ? names
         : dimension == kByUser    ? users
         : dimension == kByService ? services
                                   : commands;
}

const std::vector<Sample>& PollRecord::samples(Dimension dimension) const {
  return const_cast<PollRecord&>(*this).samples(dimension);
}

std::size_t PollRecord::bytes() const {
  std::size_t total = sizeof(PollRecord) + error.size() + system.size() + baseline.size();
  for (const Dimension dimension : kProcessDimensions) {
    for (const Sample& sample : samples(dimension)) total += sizeof(Sample) + sample.label.size();
  }
  for (const FileSystemUse& each : file_systems) total += sizeof(FileSystemUse) + each.mount.size();
  return detail ? total + sizeof(MemoryDetail) : total;
}

}  // namespace hostwalk
