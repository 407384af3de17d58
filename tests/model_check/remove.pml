/* Publishing, draining and removing an observer (src/core/quiescence.hpp, registry.cpp).
 *
 * One thread runs two scopes. Its stores wait in a buffer while its loads go ahead, as on a real CPU.
 * Another thread adds an observer, may drain it, removes it, and adds a second one in the same slot.
 * A third raises the epoch without the lock, as waking a site does.
 *
 * -DNO_FENCE, -DNO_RECHECK, -DNO_END_RECHECK and -DNO_DRAIN_SCAN each take out one step.
 */
#define NEVER 255
#define HAZARD 0
#define ENTRY 1

byte epoch;
byte latest_epoch;
byte starts_since = NEVER;
byte ends_since = NEVER;
byte closure; /* Whose closures the slot holds, by its epoch of registration; 0 once destroyed. */
bit memory[2];
chan buffer = [6] of { bit, bit };

/* What is really so, for the assertions. */
byte running;
byte owed_an_end;
byte drained;

inline flush_one() { buffer ? where, what; memory[where] = what; where = 0; what = 0 }

active proctype cpu() {
  bit where, what;
end:
  do
  :: atomic { nempty(buffer) -> flush_one() }
  od
}

inline callback(observer, is_start) {
  atomic { assert(closure == observer); assert(drained != observer); running = observer };
  atomic {
    assert(closure == observer);
    running = 0;
    owed_an_end = (is_start -> observer : 0)
  }
}

active proctype guard() {
  byte scopes, seen, observer;
  bool go;
  do
  :: scopes == 2 -> break
  :: scopes < 2 ->
    scopes++;
    seen = epoch;
    observer = starts_since;
    if
    :: observer > seen -> skip
    :: else ->
      buffer ! HAZARD, 1;
      go = (latest_epoch == seen);
      go = (go || starts_since <= seen);
#ifdef NO_RECHECK
      go = true;
#endif
      if
      :: go ->
        buffer ! ENTRY, 1;
        callback(observer, true);
        buffer ! HAZARD, 0;

        buffer ! HAZARD, 1;
        go = (latest_epoch == seen);
        go = (go || ends_since <= seen);
#ifdef NO_END_RECHECK
        go = true;
#endif
        if
        :: go -> callback(observer, false)
        :: else -> atomic { assert(ends_since != observer); owed_an_end = 0 }
        fi
      :: else -> skip
      fi;
      buffer ! ENTRY, 0;
      buffer ! HAZARD, 0
    fi
  od
}

inline raise_epoch(even_from_zero) {
  atomic { latest_epoch++; raised = latest_epoch };
  atomic { epoch = ((epoch != 0 || even_from_zero) && epoch < raised -> raised : epoch); raised = 0 }
}

inline publish(anybody_enabled) {
  if
  :: anybody_enabled -> raise_epoch(true)
  :: else -> epoch = 0; latest_epoch++
  fi
}

active proctype waker() {
  byte raised;
  raise_epoch(false)
}

inline fence_guards() {
#ifdef NO_FENCE
  skip
#else
  atomic {
    do
    :: nempty(buffer) -> flush_one()
    :: empty(buffer) -> break
    od
  }
#endif
}

active proctype registry() {
  bit where, what;
  byte round, registered, raised;
  do
  :: round == 2 -> break
  :: round < 2 ->
    round++;
    atomic { latest_epoch++; registered = latest_epoch };
    closure = registered;
    ends_since = registered;
    starts_since = registered;
    publish(true);

    if
    :: starts_since = NEVER; /* drain */
      publish(false);
      fence_guards();
      memory[HAZARD] == 0;
#ifndef NO_DRAIN_SCAN
      memory[ENTRY] == 0;
#endif
      atomic { assert(owed_an_end != registered && running != registered); drained = registered }
    :: skip
    fi;

    starts_since = NEVER; /* remove */
    ends_since = NEVER;
    publish(false);
    fence_guards();
    memory[HAZARD] == 0;
    atomic { assert(running != registered); closure = 0 }
  od
}
