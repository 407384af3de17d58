// Lets a program refuse the RECFN environment variable. docs/environment.md is the manual.
#pragma once

/// Write this once, at namespace scope, in the program or in the module that loads recfn. The
/// variable is read before any code of the host runs, so this is a definition and not a call.
#define RECFN_IGNORE_ENVIRONMENT()                                                        \
  extern "C" __attribute__((visibility("default"))) const bool recfn_ignores_environment; \
  __attribute__((used)) const bool recfn_ignores_environment = true
