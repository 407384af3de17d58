// The one source of the version: CMake and the Python package read it from here.
#pragma once

#define RECFN_VERSION_MAJOR 1
#define RECFN_VERSION_MINOR 1
#define RECFN_VERSION_PATCH 0
