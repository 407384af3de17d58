"""Reading results back, merging them and comparing them."""

import pickle

import pytest

import recfn


def recorded(calls):
    with recfn.profile() as prof:
        for _ in range(calls):
            with recfn.record_function("step"):
                pass
    return prof


def test_saved_results_are_loaded_merged_and_compared(tmp_path):
    recorded(2).key_averages().save(tmp_path / "before.json")
    recorded(3).save(tmp_path / "after.pftrace")

    before = recfn.load(tmp_path / "before.json")  # a Summary
    after = recfn.load(tmp_path / "after.pftrace")  # a Trace
    both = recfn.merge([before, after.key_averages()])
    changes = recfn.diff(before, after)
    changes.save(tmp_path / "diff.html")

    assert both.find("step").count == 5
    [row] = changes.rows
    assert (row.key, row.before.calls, row.after.calls, row.noise_ns) == ("step", 2, 3, None)
    assert row.change_ns == row.after.total_ns - row.before.total_ns
    assert 'id="flame"' in (tmp_path / "diff.html").read_text()
    assert len(recfn.merge([before, before], group_by_process=True)) == 2
    assert len(recfn.merge([after, after])) == 6
    with pytest.raises(TypeError, match="expected a Summary, not Trace"):
        recfn.merge([before, after])


def test_a_diff_takes_several_runs_and_can_be_pickled():
    empty, run = recorded(0).key_averages(), recorded(1).key_averages()
    changes = pickle.loads(pickle.dumps(recfn.diff([empty, empty], [run, run])))
    assert [(row.cause, row.noise_ns) for row in changes.rows] == [("appeared", 0)]
    assert "| `step` | new |" in changes.to_markdown()
    with pytest.raises(ValueError, match="at least one run"):
        recfn.diff([], run)
    with pytest.raises(TypeError, match="not str"):
        recfn.diff("before.json", run)


def test_merge_still_takes_measurements_by_keyword():
    one = recfn.Measurement(1, [1.0])
    assert len(recfn.merge(measurements=[one, one])[0]) == 2
    assert recfn.merge([]) == []


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.json"):
        recfn.load(tmp_path / "absent.json")
