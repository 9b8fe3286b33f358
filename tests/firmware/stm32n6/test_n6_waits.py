"""A wait that nothing can end stops the run with its cause, and a long one that ends does not."""

import pytest


@pytest.mark.parametrize("way", ["", "sleeping", "ticking", "ticking sleeping"])
@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("spi", 4, "interrupt 157 is enabled, but its device, spi5, is not modelled"),
        ("button", 4, "interrupt 33 is enabled, but its device, exti, is not modelled"),
        ("timer not_started", 3, "interrupt 116 is enabled, but tim2 has nothing under way"),
    ],
)
def test_an_interrupt_that_never_comes_is_named(boot, way, words, status, cause):
    done = boot("waits", f"{words} {way}")
    assert (done.status, cause in done.errors) == (status, True), done.errors


def test_an_interrupt_of_no_device_is_named(boot):
    done = boot("waits", "no_device sleeping")
    assert (done.status, "230 is enabled, but no device" in done.errors) == (3, True)


@pytest.mark.parametrize("words", ["delay ticking", "timer ticking sleeping", "timer spi sleeping"])
def test_a_wait_of_seventy_seconds_ends(boot, words):
    done = boot("waits", words)
    assert (done.status, done.values) == (0, [("ticks", 700 if "ticking" in words else 0)]), done.errors


def test_a_limit_names_what_was_waited_for(boot):
    done = boot("waits", "spi ticking", "--cycle-limit=64000000")
    assert (done.status, "spi5, is not modelled" in done.errors) == (5, True)
