// RapidJSON's streaming parser, and what it needs to read an Input within the limits.
#pragma once

#include <cstdlib>
#include <new>
#include <utility>

#include "formats/reading/input.hpp"
#include "formats/reading/refusal.hpp"

// Its stack compares an offset from a null pointer before it first allocates.
#if defined(RECFN_DETAIL_GNU) && defined(__clang__)
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>
#if defined(RECFN_DETAIL_GNU) && defined(__clang__)
#pragma clang attribute pop
#endif

RECFN_NAMESPACE_BEGIN
namespace formats {

// NOLINTBEGIN(readability-identifier-naming): RapidJSON gives these names.

/// RapidJSON's own allocator would write through a null pointer when memory runs out.
struct JsonAllocator {
  static void* Realloc(void* old, std::size_t, std::size_t size) {
    void* block = std::realloc(old, size);
    if (block == nullptr) throw std::bad_alloc();
    return block;
  }
  static void Free(void* block) { std::free(block); }
};

class JsonStream {
 public:
  using Ch = char;

  /// The handler sets `advanced` at each token, which shows that none is too long.
  JsonStream(Input& input, bool& advanced) : input_(input), advanced_(advanced) { refill(); }

  RECFN_DETAIL_INLINE char Peek() const { return *at_; }
  RECFN_DETAIL_INLINE char Take() {
    const char byte = *at_;
    if (RECFN_DETAIL_UNLIKELY(++at_ == end_)) refill();
    return byte;
  }
  std::size_t Tell() const {
    return passed_ + (size_ == 0 ? 0 : size_ - static_cast<std::size_t>(end_ - at_));
  }

  /// Whether nothing is left but zeros, with which a file system pads a file after a crash.
  bool is_exhausted() {
    while (size_ != 0 && Peek() == '\0') Take();
    return size_ == 0;
  }

  // Only parsing in place calls these.
  static char* PutBegin() { std::abort(); }
  static void Put(char) { std::abort(); }
  static std::size_t PutEnd(char*) { std::abort(); }

 private:
  RECFN_DETAIL_NOINLINE void refill() {
    in_token_ = std::exchange(advanced_, false) ? 0 : in_token_ + size_;
    if (in_token_ > longest_item) {
      throw Refusal(std::errc::file_too_large, "it has a value of more than 64 MiB");
    }
    input_.skip(size_);
    passed_ += size_;
    const std::string_view bytes = input_.peek(1);
    size_ = bytes.size();
    at_ = size_ == 0 ? "" : bytes.data();
    end_ = at_ + (size_ == 0 ? 1 : size_);
  }

  Input& input_;
  bool& advanced_;
  const char* at_ = nullptr;
  const char* end_ = nullptr;
  std::size_t size_ = 0;
  std::size_t passed_ = 0;
  std::size_t in_token_ = 0;
};

// NOLINTEND(readability-identifier-naming)

using JsonParser =
    recfn_rapidjson::GenericReader<recfn_rapidjson::UTF8<>, recfn_rapidjson::UTF8<>, JsonAllocator>;

}  // namespace formats
RECFN_NAMESPACE_END
