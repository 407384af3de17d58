/* Muting a site and waking it (src/core/site_rates.cpp, epoch.hpp).
 *
 * Two threads call one site, and mute it if they find its rate to be 0. A third raises the rate, and
 * the registry meanwhile turns all guards off and on again. A call that begins after the rate has
 * been raised must not find the site muted.
 *
 * -DNO_RAISE leaves the epoch alone. -DRAISE_FIRST raises it before the rate is stored.
 * -DLATEST_EPOCH mutes in the epoch of that moment, and not in the one in which the rate was read.
 */
byte epoch = 1;
byte latest_epoch = 1;
byte muted_in;
bit rate;
bit rate_is_set; /* set_site_rate has returned. */

inline raise_epoch(even_from_zero) {
  atomic { latest_epoch++; raised = latest_epoch };
  atomic { epoch = ((epoch != 0 || even_from_zero) && epoch < raised -> raised : epoch); raised = 0 }
}

active [2] proctype guard() {
  byte calls, seen;
  bit must_be_taken;
  do
  :: calls == 2 -> break
  :: calls < 2 ->
    calls++;
    must_be_taken = rate_is_set;
    seen = epoch;
    if
    :: seen > muted_in ->
      if
      :: rate == 0 ->
#ifdef LATEST_EPOCH
        seen = epoch;
#endif
        muted_in = seen
      :: else -> skip
      fi
    :: else ->
      assert(!must_be_taken || seen == 0)
    fi
  od
}

active proctype setter() {
  byte raised;
#ifdef RAISE_FIRST
  raise_epoch(false);
  rate = 1;
#else
  rate = 1;
#ifndef NO_RAISE
  raise_epoch(false);
#endif
#endif
  rate_is_set = 1
}

active proctype registry() {
  byte raised;
  epoch = 0;
  latest_epoch++;
  raise_epoch(true)
}
