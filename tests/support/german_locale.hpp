// Checks that a locale with a decimal comma changes no output. Include it in one file of a program.
#pragma once

#include <gtest/gtest.h>

#include <clocale>
#include <cstdlib>
#include <locale>
#include <sstream>
#include <string>

// It is made by glibc's localedef.
#ifdef __GLIBC__
#define RECFN_HAS_GERMAN_LOCALE

// glibc's newlocale leaks its copy of LOCPATH.
// NOLINTNEXTLINE(misc-definitions-in-headers): the sanitizer looks for it by name.
extern "C" const char* __lsan_default_suppressions() { return "leak:argz_add_sep"; }

template <class Render>
void expect_the_same_in_a_german_locale(Render render) {
  const std::string usual = render();

  setenv("LOCPATH", RECFN_TEST_LOCALES, 1);
  if (std::setlocale(LC_ALL, "de_DE") == nullptr) {
    const char* no_skip = std::getenv("RECFN_NO_SKIP");
    ASSERT_STRNE(no_skip, "1") << "localedef could not make de_DE";
    GTEST_SKIP() << "localedef could not make de_DE: install the package locales";
  }
  std::locale::global(std::locale("de_DE"));
  std::ostringstream sample;
  sample << 1234.5 << ' ' << std::to_string(0.5);
  const std::string german = render();
  std::locale::global(std::locale::classic());

  EXPECT_EQ(sample.str(), "1.234,5 0,500000");
  EXPECT_EQ(german, usual);
}
#endif
