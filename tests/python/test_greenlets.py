"""Each greenlet has its own open scopes, with no call from the program."""

import gc
import threading

import greenlet
import pytest

import recfn


def interleave(*functions):
    """Runs each in a greenlet, in turns. Each is given a function that yields its turn."""
    main = greenlet.getcurrent()
    waiting = [greenlet.greenlet(lambda *_, run=run: run(main.switch)) for run in functions]
    while waiting:
        waiting[0].switch()
        waiting = waiting[1:] + [each for each in waiting[:1] if not each.dead]


KEPT = recfn.record_function("request")


def in_a_block(pause):
    with recfn.record_function("request"):
        pause()
        with recfn.record_function("query"):
            pause()


@recfn.record_function("request")
def decorated(pause):
    pause()
    with recfn.record_function("query"):
        pause()


def in_a_kept_object(pause):
    with KEPT:
        pause()
        with recfn.record_function("query"):
            pause()


def between_start_and_stop(pause):
    recfn.start("request")
    pause()
    recfn.start("query")
    pause()
    recfn.stop()
    recfn.stop()


@pytest.mark.parametrize(
    "request_", [in_a_block, decorated, in_a_kept_object, between_start_and_stop]
)
def test_overlapping_requests_are_roots_with_their_own_children(request_):
    before = recfn.diagnostics()
    with recfn.profile() as prof, recfn.Statistics() as statistics, recfn.record_function("main"):
        interleave(*[request_] * 10)
    events = prof.events()
    shapes = sorted((event.name, event.depth) for event in events)
    assert shapes == [("main", 0)] + [("query", 1)] * 10 + [("request", 0)] * 10
    assert len({event.parent for event in events if event.name == "query"}) == 10
    tree = statistics.snapshot().tree
    assert {(node.key, node.count, node.parent is None) for node in tree} == {
        ("main", 1, True),
        ("request", 10, True),
        ("query", 10, False),
    }
    assert recfn.diagnostics() == before


def test_each_thread_is_followed_and_an_earlier_trace_function_still_runs(log):
    switches = []

    def work():
        greenlet.settrace(lambda event, _: switches.append(event))
        interleave(in_a_block, in_a_block)

    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    assert [call.parent_id for call in log.calls[:2]] == [0, 0]
    assert [call.parent_id for call in log.calls[2:]] == [call.id for call in log.calls[:2]]
    assert len(switches) == 12


def test_a_greenlet_that_is_killed_or_forgets_to_stop_ends_its_scopes(log):
    main = greenlet.getcurrent()
    killed = greenlet.greenlet(lambda: in_a_block(main.switch))
    killed.switch()
    killed.throw()
    greenlet.greenlet(lambda: recfn.start("forgotten")).switch()
    assert str(log) == "+request -request +forgotten -forgotten"


def test_a_scope_that_was_open_at_the_import_stays_with_the_main_greenlet(run):
    done = run(
        """
        import recfn
        with recfn.profile() as prof, recfn.record_function("main"):
            import greenlet
            main = greenlet.getcurrent()
            greenlet.greenlet(recfn.record_function("task")(lambda: main.switch())).switch()
            with recfn.record_function("later"):
                pass
        print(sorted((event.name, event.depth) for event in prof.events()))
        print(recfn.diagnostics().misplaced_ends)
        """
    )
    assert done.stdout.split("\n")[:2] == ["[('later', 1), ('main', 0), ('task', 0)]", "0"]


def test_a_greenlet_does_not_inherit_from_one_that_went_with_its_thread():
    def abandon():
        recfn.start("abandoned")
        greenlet.getcurrent().parent.switch()

    def fresh():
        with recfn.record_function("fresh"):
            pass

    def leave_one_suspended():
        kept.append(greenlet.greenlet(abandon))
        kept[-1].switch()

    kept = []
    with recfn.Statistics() as statistics:
        for _ in range(20):
            thread = threading.Thread(target=leave_one_suspended)
            thread.start()
            thread.join()
        kept.clear()
        gc.collect()
        fresh()
        for each in [greenlet.greenlet(fresh) for _ in range(2000)]:
            each.switch()
        tree = statistics.snapshot().tree
    assert [(node.key, node.count) for node in tree] == [("fresh", 2001)]
