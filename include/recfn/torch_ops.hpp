// Tells a source of PyTorch's operators what observers want of it. This needs no PyTorch; the
// source itself is <recfn/integrations/aten.hpp>.
#pragma once

#include <recfn/detail/config.hpp>

RECFN_NAMESPACE_BEGIN

/// What the enabled observers with needs_torch_ops() ask for together.
struct TorchOpDemand {
  /// The share of operator calls to offer, at random, to RuntimeSite::begin_torch_op(). It is the
  /// highest rate of any of them, and 0 if there is none.
  double rate = 0;
  bool inputs = false;
};

/// Takes no lock.
RECFN_API TorchOpDemand torch_op_demand() noexcept;

/// Has `on_change` called after each change that may alter the demand, on the thread that made it,
/// and so on several at once. It must not change any observer. A process has one source, so that no
/// operator is counted twice: if there is another, this returns false. Null disconnects.
RECFN_API bool set_torch_op_source(void (*on_change)() noexcept) noexcept;

/// Whether a source has been set since the process began.
RECFN_API bool has_had_torch_op_source() noexcept;

RECFN_NAMESPACE_END
