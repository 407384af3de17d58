"""Where attaching is unsafe, or not allowed."""

import os
import shutil
import subprocess

from attaching import COMMAND, Case, thread_names, until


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

    def test_a_guard_in_the_allocator_starts_no_thread(self):
        self.check_waits_for_another_guard("allocate", "attach_pool", "refill")

    def test_a_guard_in_a_signal_handler_starts_no_thread(self):
        self.check_waits_for_another_guard("alarms", "attach_host", "alarm")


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
