"""Pretend GPUs with limited memory."""

import threading
from dataclasses import dataclass

_this_thread = threading.local()


class OutOfMemoryError(MemoryError):
    pass


@dataclass
class Card:
    claimed: int = 2**30  # the free memory that it reports when empty
    capacity: int = 2**30  # what it really has
    used: int = 0
    launches: int = 0
    downloaded: int = 0
    refusals: int = 0
    lock = threading.RLock()

    def take(self, size):
        with self.lock:
            if size > 0 and self.used + size > self.capacity:
                self.refusals += 1
                raise OutOfMemoryError
            self.used += size


cards = [Card()]


def current():
    return cards[getattr(_this_thread, "number", 0)]


class Device:
    def __init__(self, number):
        self.number = number

    @property
    def mem_info(self):
        return cards[self.number].claimed - cards[self.number].used, cards[self.number].claimed

    def __enter__(self):
        self.before, _this_thread.number = getattr(_this_thread, "number", 0), self.number

    def __exit__(self, *_):
        _this_thread.number = self.before


class Stream:
    def __init__(self, non_blocking=False):
        self.card = current()

    def __enter__(self):
        assert self.card is current(), "a stream of another device"

    def __exit__(self, *_):
        pass

    def synchronize(self):
        pass
