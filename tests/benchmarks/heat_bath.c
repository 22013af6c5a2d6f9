/* Ising heat-bath at random sites: the yardstick for compiled steps. */
#include <math.h>
#include <stdint.h>

static uint64_t a = 1, b = 2, c = 3, counter = 1;

static inline uint64_t word(void) {
    uint64_t out = a + b + counter++;
    a = b ^ (b >> 11), b = 9 * c, c = ((c << 24) | (c >> 40)) + out;
    return out;
}

void run(int8_t *x, const int32_t *starts, const int32_t *ends, int64_t n, double beta, int64_t steps) {
    enum { BATCH = 1024, AHEAD = 8, DEGREE = 64 };
    uint64_t up[2 * DEGREE + 1];
    uint32_t sites[BATCH];
    for (int sum = -DEGREE; sum <= DEGREE; sum++)
        up[sum + DEGREE] = 0x1p63 / (1 + exp(-2 * beta * sum));
    for (int64_t done = 0; done < steps; done += BATCH) {
        int digits = n <= 16384 ? 4 : 1;
        for (int k = 0; k < BATCH; k += digits) {
            __uint128_t product = word();
            for (int j = 0; j < digits; j++) sites[k + j] = (product = (__uint128_t)(uint64_t)product * n) >> 64;
        }
        for (int k = 0; k < BATCH; k++) {
            if (n > 8192 && k + 3 * AHEAD < BATCH) {
                __builtin_prefetch(starts + sites[k + 3 * AHEAD]);
                __builtin_prefetch(ends + starts[sites[k + 2 * AHEAD]]);
                uint32_t soon = sites[k + AHEAD];
                for (int at = starts[soon]; at < starts[soon + 1]; at++) __builtin_prefetch(x + ends[at]);
            }
            int sum = DEGREE;
            for (int at = starts[sites[k]]; at < starts[sites[k] + 1]; at++) sum += x[ends[at]];
            x[sites[k]] = 2 * (word() >> 1 < up[sum]) - 1;
        }
    }
}
