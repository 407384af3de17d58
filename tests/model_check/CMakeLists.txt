if(RECFN_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()
recfn_add_script_test(model_check.remove check.sh
  remove.pml NO_FENCE NO_RECHECK NO_END_RECHECK NO_DRAIN_SCAN)
recfn_add_script_test(model_check.mute check.sh mute.pml NO_RAISE RAISE_FIRST LATEST_EPOCH)
recfn_add_script_test(model_check.ring check.sh ring.pml NO_FENCE NO_RECHECK)
recfn_add_script_test(model_check.late_sum check.sh late_sum.pml NO_RECHECK)
