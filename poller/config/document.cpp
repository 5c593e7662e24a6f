#include "poller/config/document.hpp"

#include <expat.h>
#include <yaml.h>

#include <algorithm>
#include <boost/container/pmr/memory_resource.hpp>
#include <boost/json/parser.hpp>
#include <boost/json/value_stack.hpp>
#include <exception>
#include <memory>
#include <utility>
#include <vector>

#include "common/error.hpp"
#include "common/text.hpp"

namespace hostwalk::config {
namespace {

namespace json = boost::json;

constexpr std::size_t kDeepestNesting = 64;
constexpr std::size_t kMostTreeMib = 128;
/// These formats are read many times slower than JSON.
constexpr std::size_t kLargestYamlOrXmlMib = 8;

/// Memory for one tree. Without a limit, "[0,0,0,...]" would take twelve times the size of its text.
class TreeMemory final : public boost::container::pmr::memory_resource {
 public:
  explicit TreeMemory(std::string_view path) : path_(path) {}

 private:
  static constexpr std::size_t kAllocatorOverhead = 16;

  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    used_ += bytes + kAllocatorOverhead;
    if (used_ > kMostTreeMib << 20) {
      throw UsageError(
          "{}: the export needs more than the limit of {} MiB of memory; export fewer fields, or CSV", path_,
          kMostTreeMib);
    }
    return ::operator new(bytes);
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t /*alignment*/) override {
    used_ -= bytes + kAllocatorOverhead;
    ::operator delete(block);
  }
  bool do_is_equal(const boost::container::pmr::memory_resource& other) const noexcept override {
    return this == &other;
  }

  std::string path_;
  std::size_t used_ = 0;
};

[[noreturn]] void refuse_depth(std::string_view path, std::size_t line) {
  throw UsageError("{}:{}: an export is nested at most {} deep", path, line, kDeepestNesting);
}

/// Builds a tree from a parser's events. Within an object, keys and values take turns.
class TreeBuilder {
 public:
  TreeBuilder(std::string_view path, const json::storage_ptr& memory) : path_(path), stack_(memory) {
    stack_.reset(memory);
  }

  bool in_object() const { return !open_.empty() && open_.back().is_object; }
  bool is_complete() const { return is_complete_; }

  void add_text(std::string_view text) {
    if (expects_key()) {
      stack_.push_key(text);
    } else {
      stack_.push_string(text);
    }
    count_item();
  }

  void open(bool is_object, std::size_t line) {
    if (open_.size() == kDeepestNesting) refuse_depth(path_, line);
    if (expects_key()) throw UsageError("{}:{}: a key must be text", path_, line);
    open_.push_back({is_object});
  }

  void close() {
    const Container closed = open_.back();
    open_.pop_back();
    if (closed.is_object) {
      stack_.push_object(closed.items / 2);
    } else {
      stack_.push_array(closed.items);
    }
    count_item();
  }

  json::value release() { return stack_.release(); }

 private:
  struct Container {
    bool is_object;
    std::size_t items = 0;
  };

  bool expects_key() const { return in_object() && open_.back().items % 2 == 0; }
  void count_item() {
    is_complete_ = open_.empty();
    if (!is_complete_) ++open_.back().items;
  }

  std::string_view path_;
  json::value_stack stack_;
  std::vector<Container> open_;
  bool is_complete_ = false;
};

json::value read_json(std::string_view text, std::string_view path, const json::storage_ptr& memory) {
  json::parse_options options;
  options.max_depth = kDeepestNesting;
  json::parser parser(memory, options);
  parser.reset(memory);
  boost::system::error_code error;
  const std::size_t good_bytes = parser.write(text, error);
  if (!error) return parser.release();
  const std::size_t line = std::ranges::count(text.substr(0, good_bytes), '\n') + 1;
  if (error == json::error::too_deep) refuse_depth(path, line);
  throw UsageError("{}:{}: not valid JSON: {}", path, line, error.message());
}

json::value read_yaml(std::string_view text, std::string_view path, TreeBuilder& tree) {
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
  const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> parser_owner(&parser,
                                                                                   yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()), text.size());
  while (true) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0) {
      throw UsageError("{}:{}: not valid YAML: {}", path, parser.problem_mark.line + 1,
                       parser.problem != nullptr ? parser.problem : "out of memory");
    }
    const std::unique_ptr<yaml_event_t, decltype(&yaml_event_delete)> event_owner(&event, yaml_event_delete);
    const std::size_t line = event.start_mark.line + 1;
    switch (event.type) {
      case YAML_SCALAR_EVENT:
        tree.add_text({reinterpret_cast<const char*>(event.data.scalar.value), event.data.scalar.length});
        break;
      case YAML_MAPPING_START_EVENT:
      case YAML_SEQUENCE_START_EVENT: tree.open(event.type == YAML_MAPPING_START_EVENT, line); break;
      case YAML_MAPPING_END_EVENT:
      case YAML_SEQUENCE_END_EVENT: tree.close(); break;
      case YAML_ALIAS_EVENT:
        throw UsageError("{}:{}: an export has no YAML aliases; write the value out", path, line);
      case YAML_DOCUMENT_START_EVENT:
        if (tree.is_complete())
          throw UsageError("{}:{}: a list is one export, but a second starts here", path, line);
        break;
      case YAML_STREAM_END_EVENT: return tree.is_complete() ? tree.release() : json::value();
      default: break;
    }
  }
}

/// Turns the elements of Zabbix's XML into the tree that its JSON has.
struct XmlReader {
  std::string_view path;
  TreeBuilder& tree;
  XML_Parser parser;
  std::optional<std::string> childless;  ///< the element that is open, while it has no child
  std::string text;
  std::exception_ptr failure;

  std::size_t line() const { return XML_GetCurrentLineNumber(parser); }

  void start(std::string_view name) {
    const bool is_list =
        childless == "hosts" || childless == "groups" || childless == "interfaces" || childless == "macros";
    if (childless) tree.open(!is_list, line());
    if (tree.in_object()) tree.add_text(name);
    childless = name;
    text.clear();
  }

  void end() {
    if (std::exchange(childless, std::nullopt)) {
      tree.add_text(text);
    } else {
      tree.close();
    }
  }

  /// Runs one of expat's callbacks. An exception must not pass through its C code, so it is kept for later.
  template <typename Work>
  static void call(void* self, Work work) {
    auto& reader = *static_cast<XmlReader*>(self);
    try {
      if (!reader.failure) work(reader);
    } catch (...) {
      reader.failure = std::current_exception();
      XML_StopParser(reader.parser, XML_FALSE);
    }
  }
};

json::value read_xml(std::string_view text, std::string_view path, TreeBuilder& tree) {
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(XML_ParserCreate("UTF-8"),
                                                                            XML_ParserFree);
  if (!parser) throw std::bad_alloc();
  XmlReader reader{path, tree, parser.get()};
  XML_SetUserData(parser.get(), &reader);
  XML_SetElementHandler(
      parser.get(),
      [](void* self, const char* name, const char**) {
        XmlReader::call(self, [&](XmlReader& r) { r.start(name); });
      },
      [](void* self, const char*) { XmlReader::call(self, [](XmlReader& r) { r.end(); }); });
  XML_SetCharacterDataHandler(parser.get(), [](void* self, const char* part, int length) {
    XmlReader::call(self, [&](XmlReader& r) { r.text.append(part, length); });
  });
  // A DOCTYPE can define entities that grow to any size.
  XML_SetStartDoctypeDeclHandler(parser.get(), [](void* self, const char*, const char*, const char*, int) {
    XmlReader::call(self, [](XmlReader& r) {
      throw UsageError("{}:{}: Zabbix's export has no DOCTYPE", r.path, r.line());
    });
  });
  tree.open(true, 1);
  const XML_Status status = XML_Parse(parser.get(), text.data(), static_cast<int>(text.size()), XML_TRUE);
  if (reader.failure) std::rethrow_exception(reader.failure);
  if (status != XML_STATUS_OK)
    throw UsageError("{}:{}: not valid XML: {}", path, reader.line(),
                     XML_ErrorString(XML_GetErrorCode(parser.get())));
  tree.close();
  return tree.release();
}

/// A plain list may start with "[2001:db8::7]", and a table with the title "[Servers]".
bool starts_as_json(std::string_view text) {
  if (!text.starts_with('{') && !text.starts_with('[')) return false;
  return trim(text.substr(1)).substr(0, 1).find_first_of("{}[]\"") == 0;
}

}  // namespace

std::optional<json::value> read_document(std::string_view text, std::string_view path) {
  const json::storage_ptr memory = json::make_shared_resource<TreeMemory>(path);
  const std::string_view content = trim(text);
  if (starts_as_json(content)) return read_json(text, path, memory);

  const bool is_xml = content.starts_with("<?xml") || content.starts_with("<zabbix_export");
  const bool is_yaml =
      content.starts_with("zabbix_export:") || contains(content.substr(0, 1000), "\nzabbix_export:");
  if (!is_xml && !is_yaml) return std::nullopt;
  if (text.size() > kLargestYamlOrXmlMib << 20)
    throw UsageError("{}: YAML and XML have a limit of {} MiB; export as JSON", path, kLargestYamlOrXmlMib);
  TreeBuilder tree(path, memory);
  return is_xml ? read_xml(content, path, tree) : read_yaml(text, path, tree);
}

}  // namespace hostwalk::config
