# pytest also builds and runs this, against the PyTorch of the Python environment.
recfn_find_libtorch()
if(TARGET recfn_libtorch)
  recfn_add_example(torch_ops SOURCES torch_ops.cpp LIBRARIES recfn::recfn recfn_libtorch
    PRINTS "aten::mm")
endif()
