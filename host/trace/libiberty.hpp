#pragma once

#define HAVE_DECL_BASENAME 1  // NOLINT: libiberty would declare it in a way that C++ refuses
#include <libiberty/demangle.h>
#include <libiberty/libiberty.h>
