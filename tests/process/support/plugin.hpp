// Loads one of the builds of plugin.cpp from the working directory.
#pragma once

#include <dlfcn.h>

#include <cstdio>

#include "support/check.hpp"

namespace process {

class Plugin {
 public:
  explicit Plugin(const char* path) : path_(path), library_(::dlopen(path, RTLD_NOW | RTLD_LOCAL)) {
    if (library_ == nullptr) fail(__FILE__, __LINE__, ::dlerror());
    work = reinterpret_cast<decltype(work)>(::dlsym(library_, "plugin_work"));
    count_scopes =
        reinterpret_cast<decltype(count_scopes)>(::dlsym(library_, "plugin_count_scopes"));
    CHECK(work != nullptr && count_scopes != nullptr);
  }

  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(::dlsym(library_, name));
  }

  /// Also checks that the code is really gone: dlclose alone does not promise that.
  void unload() {
    CHECK(::dlclose(library_) == 0);
    CHECK(::dlopen(path_, RTLD_NOW | RTLD_NOLOAD) == nullptr);
  }

  void (*work)() = nullptr;
  int (*count_scopes)(void (*)()) = nullptr;

 private:
  const char* path_;
  void* library_;
};

}  // namespace process
