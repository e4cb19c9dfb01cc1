import signal

import pytest

from atlasmith.benchmark.watch import call_watched


def test_a_result_comes_back_with_the_childs_own_memory():
    ending = call_watched("math:hypot", (3, 4))
    assert (ending.result, ending.error) == (5, "") and 0 < ending.peak_bytes < 100 * 2**20


def test_an_exception_or_an_exit_is_a_reason():
    assert call_watched("math:sqrt", (-1,)).error.startswith("ValueError: ")
    assert call_watched("os:_exit", (3,)).error == "its process ended with status 3"


def test_passing_the_limit_stops_the_child():
    code = "import time; held = b'x' * 2**28; time.sleep(60)"
    ending = call_watched("builtins:exec", (code,), limit=2**27)
    assert ending.error == "it passed --max_memory (0.125 GB)" and ending.peak_bytes > 2**27


def test_a_kill_from_outside_can_be_retried():
    with pytest.raises(MemoryError):
        call_watched("signal:raise_signal", (signal.SIGKILL,))
