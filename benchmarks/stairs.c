/* The staircase in scalar C, on SFC64 with a multiply-shift die. */
#include <stdint.h>

static uint64_t a = 0x9E3779B97F4A7C15, b = 0xBB67AE8584CAA73B, c = 0xD2E7470EE14C6C93, n = 1;

static inline uint64_t next(void) {
    uint64_t word = a + b + n++;
    a = b ^ (b >> 11);
    b = c + (c << 3);
    c = ((c << 24) | (c >> 40)) + word;
    return word;
}

static inline int64_t die(void) { return (int64_t)(((__uint128_t)next() * 6) >> 64) + 1; }

void stairs(int64_t *restrict out, int64_t trials) {
    for (int64_t trial = 0; trial < trials; trial++) {
        int64_t step = 0;
        for (int turn = 0; turn < 100; turn++) {
            int64_t roll = die();
            if (roll <= 2) step = step > 0 ? step - 1 : 0;
            else if (roll < 6) step += 1;
            else step += die();
            if (next() < UINT64_MAX / 1000) step = 0;
        }
        out[trial] = step;
    }
}
