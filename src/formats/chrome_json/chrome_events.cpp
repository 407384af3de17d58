#include "formats/chrome_json/chrome_events.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "base/text.hpp"
#include "formats/chrome_json/json_stream.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

template <class Integer>
bool read_json_integer(std::string_view text, Integer& value) {
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
  return result.ec == std::errc() && result.ptr == text.data() + text.size();
}

Trace::Value value_of_number(std::string_view text) {
  if (std::int64_t whole = 0; read_json_integer(text, whole)) return whole;
  if (std::uint64_t large = 0; read_json_integer(text, large)) return large;
  if (double real = 0; read_real(text, real)) return real;
  return std::string(text);
}

RECFN_DETAIL_INLINE ChromeEvent::Field event_field(std::string_view key) {
  using namespace std::string_view_literals;
  if (key == "ph"sv) return ChromeEvent::ph;
  if (key == "ts"sv) return ChromeEvent::ts;
  if (key == "pid"sv) return ChromeEvent::pid;
  if (key == "tid"sv) return ChromeEvent::tid;
  if (key == "dur"sv) return ChromeEvent::dur;
  if (key == "name"sv) return ChromeEvent::name;
  if (key == "cat"sv) return ChromeEvent::cat;
  if (key == "id"sv) return ChromeEvent::id;
  if (key == "bp"sv) return ChromeEvent::bp;
  if (key == "scope"sv) return ChromeEvent::scope;
  if (key == "bind_id"sv) return ChromeEvent::bind_id;
  if (key == "flow_in"sv) return ChromeEvent::flow_in;
  if (key == "flow_out"sv) return ChromeEvent::flow_out;
  return ChromeEvent::field_count;
}

class ChromeHandler {
 public:
  ChromeHandler(ChromeEventSink& sink, const MemoryAllowance& memory)
      : sink_(sink), memory_(memory) {}

  bool advanced = false;

  bool has_begun() const { return has_begun_; }
  bool has_events() const { return has_events_; }
  bool is_in_event() const {
    return depth_ > events_depth_ && places_[events_depth_] == Place::events;
  }
  /// A bare list of events need not be closed.
  bool may_end() const { return depth_ == 1 && place_ == Place::events; }

  // NOLINTBEGIN(readability-identifier-naming): RapidJSON gives these names.
  bool Null() { return plain(Token::null, "null"); }
  bool Bool(bool value) { return plain(Token::flag, value ? "true" : "false"); }
  RECFN_DETAIL_INLINE bool RawNumber(const char* text, unsigned size, bool) {
    return plain(Token::number, {text, size});
  }
  RECFN_DETAIL_INLINE bool String(const char* text, unsigned size, bool) {
    return plain(Token::string, {text, size});
  }
  RECFN_DETAIL_INLINE bool Key(const char* text, unsigned size, bool) {
    advanced = true;
    if (RECFN_DETAIL_LIKELY(place_ == Place::event)) {
      field_ = event_field({text, size});
      if (field_ != ChromeEvent::field_count) return true;
    }
    other_key({text, size});
    return true;
  }
  bool StartObject() { return open(true); }
  bool StartArray() { return open(false); }
  bool EndObject(unsigned) { return close('}'); }
  bool EndArray(unsigned) { return close(']'); }
  // Numbers come as text, because a double cannot hold the time since 1970 in nanoseconds.
  static bool Int(int) { return false; }
  static bool Uint(unsigned) { return false; }
  static bool Int64(std::int64_t) { return false; }
  static bool Uint64(std::uint64_t) { return false; }
  static bool Double(double) { return false; }
  // NOLINTEND(readability-identifier-naming)

 private:
  enum class Token : std::uint8_t { null, flag, number, string };
  /// What the innermost open object or list is. `value` is anything inside one of the args.
  enum class Place : std::uint8_t {
    file,
    root,
    other_data,
    events,
    event,
    id2,
    args,
    value,
    unused
  };

  RECFN_DETAIL_INLINE bool plain(Token token, std::string_view text) {
    advanced = true;
    if (RECFN_DETAIL_LIKELY(place_ == Place::event || place_ == Place::id2)) {
      if (field_ != ChromeEvent::field_count && token != Token::null) set_field(text);
      return true;
    }
    return other_plain(token, text);
  }

  RECFN_DETAIL_INLINE void set_field(std::string_view text) {
    if (RECFN_DETAIL_UNLIKELY(event_.text.size() - text_size_ <= text.size())) grow(text.size());
    std::memcpy(event_.text.data() + text_size_, text.data(), text.size());
    event_.spans[field_] = {static_cast<std::uint32_t>(text_size_),
                            static_cast<std::uint32_t>(text.size())};
    text_size_ += text.size();
  }

  RECFN_DETAIL_NOINLINE void grow(std::size_t size) {
    if (text_size_ + size > longest_item) {
      throw Refusal(std::errc::file_too_large, "it has an event of more than 64 MiB");
    }
    event_.text.resize(2 * (text_size_ + size));
  }

  RECFN_DETAIL_NOINLINE void other_key(std::string_view key) {
    if (place_ == Place::value) {
      separate();
      base::append_json_string(nested_, key);
      nested_ += ':';
    } else if (place_ == Place::id2) {
      field_ = key == "global" ? ChromeEvent::global_id : ChromeEvent::local_id;
    } else if (place_ != Place::unused) {
      key_ = key;
    }
  }

  RECFN_DETAIL_NOINLINE bool other_plain(Token token, std::string_view text) {
    if (place_ == Place::args) {
      if (token == Token::number) {
        add_argument(value_of_number(text), 0);
      } else if (token == Token::flag) {
        add_argument(text == "true", 0);
      } else {
        add_argument(std::string(text), text.size());
      }
    } else if (place_ == Place::value) {
      separate();
      std::int64_t item = 0;
      is_list_ = is_list_ && token == Token::number && read_json_integer(text, item);
      if (is_list_) list_.push_back(item);
      if (token == Token::string) {
        base::append_json_string(nested_, text);
      } else {
        nested_ += text;
      }
    } else if (place_ == Place::root || place_ == Place::other_data) {
      sink_.on_property(key_, text);
    } else if (place_ == Place::events) {
      end_event();
    }
    return place_ != Place::file;
  }

  void separate() {
    memory_.check(args_bytes_ + nested_.size() + list_.size() * sizeof(std::int64_t));
    const char last = nested_.empty() ? '[' : nested_.back();
    if (last != '[' && last != '{' && last != ':') nested_ += ',';
  }

  void add_argument(Trace::Value value, std::size_t size) {
    args_bytes_ += sizeof(Trace::Argument) + key_.size() + size;
    memory_.check(args_bytes_);
    event_.args.push_back({key_, std::move(value)});
  }

  Place place_within(bool object) const {
    switch (place_) {
      case Place::file:
        return object ? Place::root : Place::events;
      case Place::root:
        if (object) return key_ == "otherData" ? Place::other_data : Place::unused;
        return key_ == "traceEvents" ? Place::events : Place::unused;
      case Place::events:
        return object ? Place::event : Place::unused;
      case Place::event:
        if (!object || field_ != ChromeEvent::field_count) return Place::unused;
        if (key_ == "args") return Place::args;
        return key_ == "id2" ? Place::id2 : Place::unused;
      case Place::args:
      case Place::value:
        return Place::value;
      default:
        return Place::unused;
    }
  }

  bool open(bool object) {
    advanced = has_begun_ = true;
    if (depth_ == deepest_json) {
      throw Refusal(std::errc::file_too_large,
                    "its JSON is nested more than " + std::to_string(deepest_json) + " deep");
    }
    const Place inner = place_within(object);
    if (inner == Place::value) {
      is_list_ = place_ == Place::args && !object;
      separate();
      nested_ += object ? '{' : '[';
    }
    places_[++depth_] = place_ = inner;
    if (inner == Place::events) {
      has_events_ = true;
      events_depth_ = depth_;
    }
    return true;
  }

  bool close(char bracket) {
    advanced = true;
    const Place inner = std::exchange(place_, places_[--depth_]);
    if (place_ == Place::events) {
      end_event();
    } else if (inner == Place::value) {
      nested_ += bracket;
      if (place_ == Place::args) end_nested_value();
    }
    return true;
  }

  void end_nested_value() {
    if (is_list_) {
      add_argument(list_, list_.size() * sizeof(std::int64_t));
    } else {
      add_argument(nested_, nested_.size());
    }
    nested_.clear();
    list_.clear();
  }

  void end_event() {
    sink_.on_event(event_);
    event_.spans = {};
    event_.args.clear();
    text_size_ = args_bytes_ = 0;
  }

  ChromeEventSink& sink_;
  const MemoryAllowance& memory_;
  std::array<Place, deepest_json + 1> places_{};
  std::size_t depth_ = 0;
  std::size_t events_depth_ = 0;
  Place place_ = Place::file;
  bool has_begun_ = false;
  bool has_events_ = false;

  ChromeEvent event_;
  ChromeEvent::Field field_ = ChromeEvent::field_count;
  std::size_t text_size_ = 0;
  std::size_t args_bytes_ = 0;
  std::string key_;
  /// The argument that is open: as text, and as a list while it has only integers.
  std::string nested_;
  std::vector<std::int64_t> list_;
  bool is_list_ = false;
};

}  // namespace

JsonEnding parse_chrome_events(Input& input, ChromeEventSink& sink, const MemoryAllowance& memory) {
  namespace json = recfn_rapidjson;
  ChromeHandler handler(sink, memory);
  JsonStream stream(input, handler.advanced);
  JsonAllocator allocator;
  const json::ParseResult result =
      JsonParser(&allocator)
          .Parse<json::kParseNumbersAsStringsFlag | json::kParseTrailingCommasFlag |
                 json::kParseNanAndInfFlag>(stream, handler);
  if (!handler.has_begun()) {
    throw Refusal(std::errc::invalid_argument,
                  "it is neither Chrome's JSON nor a .pftrace that recfn wrote");
  }
  const std::size_t offset = stream.Tell();
  if (!stream.is_exhausted()) {
    refuse_damaged("invalid JSON at byte " + std::to_string(offset) + ": " +
                   (result.IsError() ? json::GetParseError_En(result.Code()) : "A zero byte."));
  }
  if (!handler.has_events()) {
    throw Refusal(std::errc::invalid_argument, "it is JSON, but has no list \"traceEvents\"");
  }
  if (!result.IsError() || handler.may_end()) return JsonEnding::whole;
  return handler.is_in_event() ? JsonEnding::cut_in_event : JsonEnding::cut_between_events;
}

}  // namespace formats
RECFN_NAMESPACE_END
