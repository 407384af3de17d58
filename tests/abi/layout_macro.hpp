// LAYOUT(Type, size, (field, offset) (field, offset) ...) compiles only if that is the whole type.
// The structured binding needs a name for every field, so it notices one that was put in padding.
#pragma once

#include <cstddef>

#define LAYOUT(Type, bytes, fields)                                                     \
  [[maybe_unused]] inline void check_layout(Type& object) {                             \
    using Checked = Type;                                                               \
    LAYOUT_FINISH(LAYOUT_OFFSET_A fields)                                               \
    [[maybe_unused]] auto& [LAYOUT_REST(LAYOUT_FINISH(LAYOUT_NAME_A fields))] = object; \
  }                                                                                     \
  static_assert(sizeof(Type) == (bytes))

// A macro cannot call itself, so two take turns along the pairs. The name that is left over after
// the last pair gets the suffix _END, which makes it vanish.
#define LAYOUT_FINISH(...) LAYOUT_ADD_SUFFIX(__VA_ARGS__)
#define LAYOUT_ADD_SUFFIX(...) __VA_ARGS__##_END

#define LAYOUT_OFFSET_A(field, at)                         \
  static_assert(offsetof(Checked, field) == (at), #field); \
  LAYOUT_OFFSET_B
#define LAYOUT_OFFSET_B(field, at)                         \
  static_assert(offsetof(Checked, field) == (at), #field); \
  LAYOUT_OFFSET_A
#define LAYOUT_OFFSET_A_END
#define LAYOUT_OFFSET_B_END

#define LAYOUT_NAME_A(field, at) , field LAYOUT_NAME_B
#define LAYOUT_NAME_B(field, at) , field LAYOUT_NAME_A
#define LAYOUT_NAME_A_END
#define LAYOUT_NAME_B_END

// Drops the comma before the first name.
#define LAYOUT_REST(...) LAYOUT_DROP_FIRST(__VA_ARGS__)
#define LAYOUT_DROP_FIRST(first, ...) __VA_ARGS__
