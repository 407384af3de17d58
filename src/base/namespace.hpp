// Both libraries compile this folder. Each copy has a namespace of its own, so that a program can
// link both static libraries whole.
#pragma once

#include <recfn/detail/config.hpp>

#ifndef RECFN_BASE_COPY
#define RECFN_BASE_COPY in_recfn
#endif

#define RECFN_BASE_BEGIN \
  RECFN_NAMESPACE_BEGIN  \
  namespace base {       \
  inline namespace RECFN_BASE_COPY {
#define RECFN_BASE_END \
  }                    \
  }                    \
  RECFN_NAMESPACE_END
