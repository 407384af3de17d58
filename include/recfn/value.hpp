// Inputs and outputs as observers see them: small views that own nothing.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

RECFN_NAMESPACE_BEGIN

/// A view of integers of any one width, such as a shape.
class IntList {
 public:
  class Iterator;

  constexpr IntList() noexcept = default;

  template <class Int, std::enable_if_t<std::is_integral_v<Int> && sizeof(Int) <= 8, int> = 0>
  constexpr IntList(const Int* data, std::size_t size) noexcept
      : IntList(data, size, static_cast<int>(sizeof(Int)) * (std::is_signed_v<Int> ? -1 : 1)) {}

  constexpr std::size_t size() const noexcept { return size_; }
  constexpr bool empty() const noexcept { return size_ == 0; }
  Iterator begin() const noexcept;
  Iterator end() const noexcept;

  std::int64_t operator[](std::size_t index) const noexcept {
    switch (width_) {
      case -1:
        return read<std::int8_t>(index);
      case 1:
        return read<std::uint8_t>(index);
      case -2:
        return read<std::int16_t>(index);
      case 2:
        return read<std::uint16_t>(index);
      case -4:
        return read<std::int32_t>(index);
      case 4:
        return read<std::uint32_t>(index);
      default:
        return read<std::int64_t>(index);
    }
  }

 private:
  friend class Value;

  constexpr IntList(const void* data, std::size_t size, int width) noexcept
      : data_(data), size_(size), width_(width) {}

  template <class Int>
  Int read(std::size_t index) const noexcept {
    Int item;
    RECFN_DETAIL_MEMCPY(&item, static_cast<const char*>(data_) + index * sizeof item, sizeof item);
    return item;
  }

  const void* data_ = nullptr;
  std::size_t size_ = 0;
  int width_ = -8;  // In bytes; negative if signed.
};

class IntList::Iterator {
 public:
  // <string_view> declares the tag, and <iterator> would cost every guarded file its streams.
  using iterator_category = std::input_iterator_tag;
  using value_type = std::int64_t;
  using difference_type = std::ptrdiff_t;
  using pointer = void;
  using reference = std::int64_t;

  Iterator() noexcept = default;

  std::int64_t operator*() const noexcept { return list_[index_]; }
  Iterator operator++(int) noexcept { return {list_, index_++}; }
  Iterator& operator++() noexcept {
    ++index_;
    return *this;
  }
  bool operator==(const Iterator& other) const noexcept { return index_ == other.index_; }
  bool operator!=(const Iterator& other) const noexcept { return index_ != other.index_; }

 private:
  friend class IntList;
  Iterator(IntList list, std::size_t index) noexcept : list_(list), index_(index) {}

  IntList list_;
  std::size_t index_ = 0;
};

inline IntList::Iterator IntList::begin() const noexcept { return {*this, 0}; }
inline IntList::Iterator IntList::end() const noexcept { return {*this, size_}; }

enum class ValueType : std::uint8_t { boolean, integer, unsigned_integer, floating, string, list };

namespace detail {

template <class T, class = void>
inline constexpr bool is_path = false;
template <class T>
inline constexpr bool is_path<T, std::void_t<decltype(std::declval<const T&>().native().data())>> =
    true;

template <class T, class = void>
inline constexpr bool is_int_list = false;
template <class T>
inline constexpr bool
    is_int_list<T, std::void_t<decltype(IntList(std::data(std::declval<const T&>()),
                                                std::size(std::declval<const T&>())))>> = true;

// Since C++20 a u8 string has characters of its own type, which would pass for integers.
#ifdef __cpp_char8_t
template <class T>
inline constexpr bool is_utf8 = std::is_convertible_v<const T&, std::u8string_view>;
#else
template <class T>
inline constexpr bool is_utf8 = false;
#endif

}  // namespace detail

/// A boolean, a number, or a view of a string or of a list of integers. The as_ functions convert
/// between booleans and numbers; for any other mismatch they give zero or an empty view.
class Value {
 public:
  constexpr Value() noexcept = default;

  /// Also takes enumerations, paths, and any contiguous container of integers.
  template <class T>
  RECFN_DETAIL_INLINE Value(const T& value) noexcept {
    using Element = std::remove_cv_t<std::remove_extent_t<T>>;
    if constexpr (std::is_same_v<T, bool>) {
      set(ValueType::boolean, value ? 1 : 0);
    } else if constexpr (std::is_enum_v<T>) {
      *this = Value(static_cast<std::underlying_type_t<T>>(value));
    } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
      set(std::is_signed_v<T> ? ValueType::integer : ValueType::unsigned_integer,
          static_cast<std::uint64_t>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      set(ValueType::floating, RECFN_DETAIL_BIT_CAST(std::uint64_t, static_cast<double>(value)));
    } else if constexpr (std::extent_v<T> != 0 && std::is_same_v<Element, char>) {
      // A character array need not hold a terminator.
      const char* end = std::char_traits<char>::find(value, std::extent_v<T>, '\0');
      view(ValueType::string, value, end ? static_cast<std::size_t>(end - value) : sizeof(T));
    } else if constexpr (std::is_pointer_v<T> && std::is_convertible_v<T, const char*>) {
      view(ValueType::string, value, value ? std::char_traits<char>::length(value) : 0);
    } else if constexpr (std::is_null_pointer_v<T>) {
      view(ValueType::string, nullptr, 0);
    } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      const std::string_view text = value;
      view(ValueType::string, text.data(), text.size());
    } else if constexpr (detail::is_utf8<T> && std::extent_v<T> != 0) {
      *this = Value(reinterpret_cast<const char(&)[std::extent_v<T>]>(value));
    } else if constexpr (detail::is_utf8<T> && std::is_pointer_v<T>) {
      *this = Value(reinterpret_cast<const char*>(value));
    } else if constexpr (detail::is_utf8<T>) {
      view(ValueType::string, value.data(), value.size());
    } else if constexpr (detail::is_path<T>) {
      static_assert(sizeof value.native()[0] == 1,
                    "recfn: on Windows only a guard takes a path; elsewhere pass its u8string()");
      *this = Value(value.native());
    } else if constexpr (std::is_same_v<T, IntList>) {
      view(ValueType::list, value.data_, value.size_);
      width_ = static_cast<std::int16_t>(value.width_);
    } else if constexpr (detail::is_int_list<T>) {
      *this = Value(IntList(std::data(value), std::size(value)));
    } else {
      static_assert(
          sizeof(T) == 0,
          "recfn: a value must be a boolean, an integer, a floating-point number, a "
          "string, or a contiguous list of integers; load() an atomic, count() a duration");
    }
  }

  /// To and from the form that <recfn/abi.h> gives it, which has the same bytes.
  RECFN_DETAIL_INLINE recfn_value abi() const noexcept {
    return RECFN_DETAIL_BIT_CAST(recfn_value, *this);
  }
  RECFN_DETAIL_INLINE static Value from_abi(recfn_value value) noexcept {
    return RECFN_DETAIL_BIT_CAST(Value, value);
  }

  ValueType type() const noexcept { return type_; }
  bool as_bool() const noexcept { return as_double() < 0 || as_double() > 0; }
  /// A floating-point value is truncated; one that does not fit gives 0.
  std::int64_t as_int() const noexcept {
    if (type_ != ValueType::floating) return static_cast<std::int64_t>(as_uint());
    const double real = as_double();
    return real >= -0x1p63 && real < 0x1p63 ? static_cast<std::int64_t>(real) : 0;
  }

  std::uint64_t as_uint() const noexcept {
    if (type_ != ValueType::floating) return type_ < ValueType::floating ? bits_ : 0;
    const double real = as_double();
    return real >= 0 && real < 0x1p64 ? static_cast<std::uint64_t>(real) : 0;
  }

  double as_double() const noexcept {
    if (type_ == ValueType::floating) return RECFN_DETAIL_BIT_CAST(double, bits_);
    if (type_ == ValueType::integer) return static_cast<double>(static_cast<std::int64_t>(bits_));
    return type_ < ValueType::floating ? static_cast<double>(bits_) : 0;
  }

  std::string_view as_string() const noexcept {
    if (type_ != ValueType::string || size_ == 0) return "";
    return {reinterpret_cast<const char*>(bits_), size_};
  }

  IntList as_list() const noexcept {
    if (type_ != ValueType::list) return {};
    return {reinterpret_cast<const void*>(bits_), size_, width_};
  }

 private:
  RECFN_DETAIL_INLINE void set(ValueType type, std::uint64_t bits) noexcept {
    type_ = type;
    bits_ = bits;
  }

  RECFN_DETAIL_INLINE void view(ValueType type, const void* data, std::size_t size) noexcept {
    set(type, reinterpret_cast<std::uintptr_t>(data));
    size_ = size < UINT32_MAX ? static_cast<std::uint32_t>(size) : UINT32_MAX;
  }

  // Sixteen bytes travel in two registers, so a guard with inputs needs no stack space.
  std::uint64_t bits_ = 0;
  std::uint32_t size_ = 0;
  std::int16_t width_ = 0;
  ValueType type_ = ValueType::integer;
#ifdef __clang__
  [[maybe_unused]]  // g++ does not need this on a field, and version 10 warns of it.
#endif
  std::uint8_t padding_ = 0;
};

/// One input or output.
struct Argument {
  std::string_view key{};
  Value value{};
};

/// A view of a call's inputs or outputs, in the order they were given.
class Arguments {
 public:
  constexpr Arguments() noexcept = default;
  constexpr Arguments(const Argument* data, std::size_t size) noexcept : data_(data), size_(size) {}

  const Argument* begin() const noexcept { return data_; }
  const Argument* end() const noexcept { return data_ + size_; }
  std::size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  const Argument& operator[](std::size_t index) const noexcept { return data_[index]; }

  /// The first value with this key, or null.
  const Value* find(std::string_view key) const noexcept {
    for (const Argument& argument : *this) {
      if (argument.key == key) return &argument.value;
    }
    return nullptr;
  }

 private:
  const Argument* data_ = nullptr;
  std::size_t size_ = 0;
};

RECFN_NAMESPACE_END
