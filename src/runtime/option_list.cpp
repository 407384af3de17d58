#include "runtime/option_list.hpp"

#include <recfn/export.hpp>

#include <algorithm>

#include "runtime/quantities.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {
namespace {

using View = std::string_view;

constexpr View gap_bytes = " \t\r\n;";
constexpr View between_options = " \t\r\n;,";

View without_leading(View bytes, View text) {
  return text.substr(std::min(text.find_first_not_of(bytes), text.size()));
}

View up_to_comma(View text) {
  std::size_t size = 0;
  while (size < text.size() && text[size] != ',') size += text[size] == '\\' ? 2 : 1;
  return text.substr(0, size);
}

// The length of the quoted text that it starts with, quotes and all; else 0.
std::size_t quoted_length(View text) {
  if (text.empty() || (text[0] != '"' && text[0] != '\'')) return 0;
  const std::size_t end = text.find(text[0], 1) + 1;
  return end == text.size() || (end != 0 && between_options.find(text[end]) != View::npos) ? end
                                                                                           : 0;
}

class Splitter {
 public:
  explicit Splitter(Takes (*takes)(View)) : takes_(takes) {}

  std::vector<GivenOption> options;

  void add_all(View text) {
    // There are quotes around options where no shell has taken them off.
    while (!(text = without_leading(between_options, text)).empty()) {
      const std::size_t quoted = quoted_length(text);
      if (quoted != 0) add_all(text.substr(1, quoted - 2));
      text.remove_prefix(quoted != 0 ? quoted : add_first(text));
    }
  }

 private:
  struct Word {
    explicit Word(View text)
        : name(text.substr(0, text.find_first_of(" \t\r\n;="))),
          rest(without_leading(gap_bytes, text.substr(name.size()))) {}
    bool has_value() const { return rest.substr(0, 1) == "="; }

    View name;
    View rest;
  };

  bool is_option(View name) const { return takes_(name) != Takes::no_such_option; }

  // Whether it is options up to its end, or up to one that has a value.
  bool is_options(View text) const {
    for (int words = 0; words < 16; ++words) {
      const Word word(text);
      if (!is_option(word.name)) return false;
      if (word.rest.empty() || word.has_value()) return true;
      text = word.rest;
    }
    return true;
  }

  bool ends_value(Takes takes, View value, View gap, View after) const {
    if (value.back() == '|' || value.back() == ':') return false;
    const Word next(after);
    const bool surely = is_option(next.name) && (next.has_value() || gap.find(';') != View::npos);
    if (takes == Takes::any_text) return surely;
    if (takes == Takes::quantity) return is_option(next.name) || next.has_value();
    const bool is_whole_path = trace_format_of(value) || summary_format_of(value);
    return surely || is_options(after) ||
           (is_whole_path && next.name.find_first_of("./") == View::npos);
  }

  View unquoted_value(View text, Takes takes, bool& may_hold_options) const {
    for (std::size_t gap = 1; (gap = text.find_first_of(gap_bytes, gap)) != View::npos;) {
      const View value = text.substr(0, gap);
      const View after = without_leading(gap_bytes, text.substr(gap));
      const std::size_t end = text.size() - after.size();
      if (after.empty() || ends_value(takes, value, text.substr(gap, end - gap), after))
        return value;
      const bool ends_in_word = after.find_first_of(" ./") == View::npos;
      may_hold_options =
          takes == Takes::path
              ? ends_in_word
              : takes == Takes::any_text &&
                    (text.substr(gap, end - gap).find(';') != View::npos ||
                     (value.back() != '|' && value.back() != ':' && is_options(after)));
      gap = end;
    }
    return text;
  }

  // Gives the length of the option that it added.
  std::size_t add_first(View text) {
    const View item = up_to_comma(text);
    const std::size_t equals = item.find('=');
    GivenOption& option = options.emplace_back();
    // A name may have spaces, as in "max dumps".
    option.name = trimmed(item.substr(0, equals));
    const Word first(item);
    if (!is_option(option.name) && !first.name.empty() && !first.has_value() &&
        (is_option(first.name) || is_options(first.rest))) {
      option.whole = option.name = first.name;
      return first.name.size();
    }
    std::size_t length = item.size();
    if (equals != View::npos) {
      const View rest = without_leading(" \t\r\n", text.substr(equals + 1));
      const std::size_t quoted = quoted_length(rest);
      const View value = quoted != 0 ? rest.substr(0, quoted)
                                     : unquoted_value(up_to_comma(rest), takes_(option.name),
                                                      option.may_hold_options);
      option.value =
          quoted != 0 ? std::string(value.substr(1, quoted - 2)) : split_at(',', value)[0];
      length = text.size() - rest.size() + value.size();
    }
    option.whole = trimmed(text.substr(0, length));
    return length;
  }

  Takes (*takes_)(View);
};

}  // namespace

std::vector<GivenOption> split_options(View text, Takes (*takes)(View)) {
  Splitter splitter(takes);
  splitter.add_all(text);
  return std::move(splitter.options);
}

std::vector<std::string> split_at(char separator, View text) {
  std::vector<std::string> parts(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == separator) {
      parts.emplace_back();
      continue;
    }
    if (text[i] == '\\' && i + 1 < text.size()) {
      if (text[++i] != separator) parts.back() += '\\';
    }
    parts.back() += text[i];
  }
  return parts;
}

}  // namespace runtime
RECFN_NAMESPACE_END
