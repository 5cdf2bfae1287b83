"""The memory that a caller prepares for the runtime. Importing this does not import Numba."""

from oddsmith.codegen import WIDTH

AHEAD = 3 * WIDTH  # trials; far enough for words that were stored one by one to load as a vector
RING_ROW = 4 * WIDTH
RING_WORDS = 4 * RING_ROW  # of Philox's ring

MT_WORDS = 624  # of MT19937; the position among them follows

QUEUE_ROW = 3 * WIDTH  # lane compaction has a row for each value that a trial takes along
INCOMING = QUEUE_ROW - WIDTH  # where in its row a kernel stores a vector for `enqueue`

PHILOX_MULTIPLIERS = 0xD2E7470EE14C6C93, 0xCA5A826395121157
_KEY_STEPS = 0x9E3779B97F4A7C15, 0xBB67AE8584CAA73B


def philox_keys(seed: int) -> list[int]:
    """A vector for each of the two keys of each round."""
    keys = [[(seed + n * _KEY_STEPS[0]) % 2**64, n * _KEY_STEPS[1] % 2**64] for n in range(10)]
    high, low = divmod(
        seed * PHILOX_MULTIPLIERS[0], 2**64
    )  # a product of round 1, alike in all trials
    keys[1][1] ^= high
    keys[2][1] ^= low
    return [key for pair in keys for key in pair for _ in range(WIDTH)]
