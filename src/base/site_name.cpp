// The two compilers write one function like this:
//
//   GCC     void game::Pool<T>::grow(int) const [with T = char; int N = 3]
//   Clang   void game::Pool<char>::grow(int) const [T = char, N = 3]
#include "base/site_name.hpp"

#include <charconv>
#include <cstddef>

RECFN_BASE_BEGIN
namespace {

using View = std::string_view;
constexpr std::size_t nowhere = View::npos;

bool is_word_byte(char byte) noexcept {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_' ||
         (byte >= '0' && byte <= '9') || static_cast<unsigned char>(byte) >= 0x80;
}

int nesting_step(char byte) noexcept {
  return View("<({").find(byte) != nowhere ? 1 : View(">)}").find(byte) != nowhere ? -1 : 0;
}

// Takes a whole word, or else one byte.
View take_token(View& text) noexcept {
  std::size_t size = 1;
  while (is_word_byte(text[0]) && size < text.size() && is_word_byte(text[size])) ++size;
  const View token = text.substr(0, size);
  text.remove_prefix(size);
  return token;
}

bool has_word(View text, View word) noexcept {
  while (!text.empty()) {
    if (take_token(text) == word) return true;
  }
  return false;
}

class Spelling {
 public:
  Spelling& operator<<(View text) noexcept {
    if (size_ + text.size() <= sizeof bytes_) text.copy(bytes_ + size_, text.size());
    size_ += text.size();
    return *this;
  }
  void clear() noexcept { size_ = 0; }
  bool fits() const noexcept { return size_ <= sizeof bytes_; }
  View view() const noexcept { return {bytes_, size_}; }

 private:
  std::size_t size_ = 0;
  char bytes_[512];
};

enum class Arguments { none, of_scopes, all };

class Signature {
 public:
  Signature(View text, View name) noexcept : name_(name) {
    const std::size_t with = text.find(" [with ");
    const std::size_t tail = with != nowhere ? with : text.rfind(" [", text.find(" = "));
    if (tail != nowhere && text.back() == ']') {
      separator_ = with != nowhere ? ';' : ',';
      bindings_ = text.substr(0, text.size() - 1).substr(tail + (with != nowhere ? 7 : 2));
      text = text.substr(0, tail);
    }
    const std::size_t at = find_name(text);
    if (at == nowhere) return;
    parameters_ = text.substr(text.find('(', at + name.size()));
    find_scopes(text.substr(0, at));
  }

  bool is_understood() const noexcept { return !parameters_.empty(); }
  std::size_t scope_count() const noexcept { return scope_count_; }

  /// With one scope more than there are, it starts with "::".
  void spell(Spelling& out, std::size_t scopes, Arguments arguments,
             bool parameters) const noexcept {
    out.clear();
    if (scopes > scope_count_) out << "::";
    const View scope = scopes_[std::min(scopes, scope_count_)];
    arguments == Arguments::none ? add_without_arguments(out, scope) : add_bound(out, scope);
    out << name_;
    if (arguments == Arguments::all) add_own_arguments(out);
    if (parameters) add_bound(out, parameters_);
  }

 private:
  static constexpr std::size_t most_scopes = 8;

  // The last place outside parentheses where the name is followed by its parameters.
  std::size_t find_name(View text) const noexcept {
    std::size_t found = nowhere;
    int depth = 0;
    for (std::size_t at = 0; at + name_.size() < text.size(); ++at) {
      const char next = text[at + name_.size()];
      if (depth == 0 && (at == 0 || !is_word_byte(text[at - 1])) && (next == '(' || next == '<') &&
          text.substr(at, name_.size()) == name_ && text.find('(', at + name_.size()) != nowhere) {
        found = at;
      }
      depth += text[at] == '(' ? 1 : text[at] == ')' ? -1 : 0;
    }
    return found;
  }

  void find_scopes(View before) noexcept {
    for (std::size_t at = before.size();
         scope_count_ < most_scopes && at > 2 && before.substr(at - 2, 2) == "::";) {
      at -= 2;
      for (int depth = 0; at > 0 && (depth < 0 || View(": *&").find(before[at - 1]) == nowhere);) {
        depth += nesting_step(before[--at]);
      }
      scopes_[++scope_count_] = before.substr(at);
    }
  }

  template <class Visit>
  void for_each_binding(Visit visit) const noexcept {
    int depth = 0;
    for (std::size_t start = 0, at = 0; at <= bindings_.size(); ++at) {
      if (at < bindings_.size()) depth += nesting_step(bindings_[at]);
      if (at < bindings_.size() && (depth > 0 || bindings_[at] != separator_)) continue;
      const View binding = bindings_.substr(start, at - start);
      start = at + 1;
      const std::size_t equals = binding.find(" = ");
      if (equals == nowhere) continue;
      const View parameter = binding.substr(0, equals);
      visit(parameter.substr(parameter.find_last_of(" .") + 1), binding.substr(equals + 3));
    }
  }

  static void add_without_arguments(Spelling& out, View text) noexcept {
    int depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
      // GCC's "<lambda()>" is a whole scope, and no list of arguments.
      if (text[at] == '<' && (depth > 0 || (at > 0 && is_word_byte(text[at - 1])))) ++depth;
      if (depth == 0) out << text.substr(at, 1);
      if (text[at] == '>' && depth > 0) --depth;
    }
  }

  void add_bound(Spelling& out, View text) const noexcept {
    while (!text.empty()) {
      const View token = take_token(text);
      View bound = token;
      if (is_word_byte(token[0])) {
        for_each_binding([&](View parameter, View value) {
          if (parameter == token) bound = value;
        });
      }
      out << bound;
    }
  }

  // GCC also lists the aliases that a signature uses, such as std::string.
  void add_own_arguments(Spelling& out) const noexcept {
    const View scopes = scopes_[scope_count_];
    bool any = false;
    for_each_binding([&](View parameter, View value) {
      const bool of_scope =
          separator_ == ';' ? has_word(scopes, parameter) : scopes.find(value) != nowhere;
      if (of_scope || parameter.find("::") != nowhere) return;
      out << (any ? ", " : "<") << value;
      any = true;
    });
    if (any) out << ">";
  }

  View name_;
  View parameters_;
  View bindings_;
  char separator_ = ';';
  std::size_t scope_count_ = 0;
  /// By their number, from the innermost: "", "Pool<T>::", "game::Pool<T>::".
  View scopes_[most_scopes + 1];
};

}  // namespace

bool SiteName::is_lambda() const noexcept {
  if (!by_function || name != "operator()") return false;
  // GCC leaves the operator out, and Clang has a class in parentheses.
  return signature.find("::operator()") == nowhere || signature.find(")::operator()") != nowhere;
}

bool SiteName::visit(bool (*test)(void*, View), void* context) const {
  if (test(context, name)) return true;
  if (!by_function) return false;

  Spelling spelling;
  const auto passes = [&] { return spelling.fits() && test(context, spelling.view()); };
  const auto passes_with_place = [&](View what) {
    char digits[10];
    const char* end = std::to_chars(digits, digits + sizeof digits, line).ptr;
    for (const View path : {file_name_of(file), file}) {
      spelling.clear();
      spelling << what << " at " << path << ":"
               << View(digits, static_cast<std::size_t>(end - digits));
      if (!file.empty() && passes()) return true;
    }
    return false;
  };
  const auto signature_passes = [&] { return !signature.empty() && test(context, signature); };
  if (is_lambda()) return passes_with_place("lambda") || signature_passes();

  if (const Signature parts(signature, name); parts.is_understood()) {
    for (const bool parameters : {false, true}) {
      for (const Arguments arguments : {Arguments::none, Arguments::of_scopes, Arguments::all}) {
        for (std::size_t scopes = 0; scopes <= parts.scope_count() + 1; ++scopes) {
          parts.spell(spelling, scopes, arguments, parameters);
          if (passes()) return true;
        }
      }
    }
  }
  return signature_passes() || passes_with_place(name);
}

RECFN_BASE_END
