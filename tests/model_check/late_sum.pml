/* Reading a histogram whose latest count is not stored yet (src/observers/statistics/late_sum.hpp).
 *
 * The reader must see every addition that was over when it began, and none that has not begun.
 *
 * -DNO_RECHECK trusts the bucket and the count even if the version has moved.
 */
#define NONE 2

byte counts[3];
byte bucket = NONE;
byte count;
byte version;
byte begun[2];
byte over[2];

active proctype writer() {
  byte next, sum;
  do
  :: version < 10 ->
     if
     :: next = 0
     :: next = 1
     fi;
     begun[next]++;
     counts[bucket] = count;
     sum = counts[next] + 1;
     version++;
     bucket = next;
     count = sum;
     version++;
     over[next]++
  :: else -> break
  od
}

active proctype reader() {
  byte least, seen_version, seen_bucket, seen_count, seen;
  least = over[0];
  seen_version = version;
  seen_bucket = bucket;
  seen_count = count;
#ifndef NO_RECHECK
  if
  :: seen_version % 2 == 1 || seen_version != version -> seen_bucket = NONE
  :: else
  fi;
#endif
  seen = counts[0];
  if
  :: seen_bucket == 0 && seen_count > seen -> seen = seen_count
  :: else
  fi;
  assert(least <= seen && seen <= begun[0])
}
