// The bridge from a function that throws to its std::error_code form.
#pragma once

#include <exception>
#include <new>
#include <system_error>

#include "base/cancellation_shield.hpp"
#include "base/namespace.hpp"

RECFN_BASE_BEGIN

template <class Action>
std::error_code attempt(Action action) noexcept {
  const CancellationShield shield;
  try {
    action();
    return {};
  } catch (const std::system_error& failure) {
    return failure.code();
  } catch (const std::bad_alloc&) {
    return std::make_error_code(std::errc::not_enough_memory);
  } catch (const std::exception&) {
    return std::make_error_code(std::errc::invalid_argument);
  }
}

RECFN_BASE_END
