"""Where attaching is unsafe, or not allowed."""

import os
import shutil
import subprocess
from pathlib import Path

from attaching import COMMAND, Case, thread_names, until

# attach_pool is built on its allocator.
HAS_GLIBC = os.environ["RECFN_HAS_GLIBC"] == "1"


class UnsafePlaces(Case):
    def check_waits_for_another_guard(self, order, program, scope):
        self.start_host(order, program=program)
        before = thread_names(self.host.pid)

        def gives_the_cause():
            self.finish(self.start_tool("record", "--for=1ms", "--wait=50ms"), code=2)
            return "in its allocator or in signal handlers" in self.err

        def records_it():
            self.finish(self.start_tool("record", "--for=20ms", "--summary=s.json"))
            return scope in self.rows("s.json")

        until(gives_the_cause)
        self.assertEqual(thread_names(self.host.pid), before)
        self.ask("work")
        until(records_it)

    if HAS_GLIBC:

        def test_a_guard_in_the_allocator_starts_no_thread(self):
            self.check_waits_for_another_guard("allocate", "attach_pool", "refill")

    def test_a_guard_in_a_signal_handler_starts_no_thread(self):
        self.check_waits_for_another_guard("alarms", "attach_host", "alarm")

    if HAS_GLIBC:

        def test_an_allocator_that_may_know_nothing_of_threads_needs_the_users_word(self):
            self.start_host(program="attach_pool")
            self.refused("add --thread-safe-allocator")
            self.refused("ran no guard", "--thread-safe-allocator", "--wait=1ms")

    def test_a_guard_on_a_small_stack_that_cannot_be_unwound_starts_the_thread(self):
        for program in ("attach_host", "attach_pool") if HAS_GLIBC else ("attach_host",):
            self.start_host("fiber", program=program)
            self.finish(self.start_tool("record", "--for=1ms", "--names=none"))
            self.assertEqual(self.ask("active"), 0)


class Threads(Case):
    def test_none_stays_in_a_process_whose_main_thread_has_ended(self):
        self.start_host("work")
        before = thread_names(self.host.pid)
        self.finish(self.start_tool("record", "--for=1ms"))
        self.tell("end main")
        until(lambda: ") Z " in Path(f"/proc/{self.host.pid}/stat").read_text())
        self.finish(self.start_tool("record", "--for=1ms"))
        until(lambda: thread_names(self.host.pid) == before)

    def test_the_tools_thread_leaves_the_cpu_and_policy_of_the_guards(self):
        self.start_host()
        os.sched_setaffinity(self.host.pid, {min(os.sched_getaffinity(0))})
        os.sched_setscheduler(self.host.pid, os.SCHED_BATCH, os.sched_param(0))
        self.ask("work")
        self.start_exact_record()
        newest = int(os.listdir(f"/proc/{self.host.pid}/task")[-1])
        self.assertEqual(os.sched_getaffinity(newest), os.sched_getaffinity(0))
        self.assertEqual(os.sched_getscheduler(newest), os.SCHED_OTHER)


class Rights(Case):
    def test_another_user_is_told_whose_process_it_is(self):
        if os.geteuid() == 0:
            self.start_host("work")
            self.folder.chmod(0o755)
            words = [shutil.copy(COMMAND, self.folder), "record", str(self.host.pid)]
            tool = self.spawn(words, user=65534, group=65534, extra_groups=[])
        else:
            tool = self.spawn([COMMAND, "record", "1"])
        self.finish(tool, code=2)
        self.assertIn("it belongs to another user, root", self.err)

    def test_the_opt_in_asks_the_kernel_to_let_any_process_of_the_user_in(self):
        source = self.folder / "spy.c"
        source.write_text("""
            int dprintf(int, const char*, ...);
            int prctl(int option, long value) { return dprintf(2, "%x %ld\\n", option, value) < 0; }
        """)
        spy = source.with_suffix(".so")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", spy, source], check=True)
        self.start_host("fork", env=os.environ | {"RECFN": "allow_attach", "LD_PRELOAD": str(spy)})
        self.tell("exit")
        # PR_SET_PTRACER with PR_SET_PTRACER_ANY, in the host and in its child.
        self.assertEqual(self.host.stderr.read(), "59616d61 -1\n" * 2)
