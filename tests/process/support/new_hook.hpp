// Every form of operator new and delete, replaced by new_hook.cpp with calls to two functions that
// the program defines.
#pragma once

#include <cstddef>

namespace process {

/// False makes the allocation fail.
bool before_new(std::size_t size);
void before_delete();

}  // namespace process
