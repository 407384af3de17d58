recfn_need_gtest()
include(GoogleTest)

recfn_add_parts(platform core model export observers runtime timer process packaging readers service model_check project stress cost fuzz)
