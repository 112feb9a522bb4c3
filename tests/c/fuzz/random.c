#include "fuzz.h"

static uint64_t state;

void random_seed(uint64_t seed)
{
    state = seed;
    state = random_word();
}

/* SplitMix64. */
uint64_t random_word(void)
{
    uint64_t word = state += 0x9e3779b97f4a7c15;

    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

uint64_t below(uint64_t limit)
{
    return random_word() % limit;
}

bool one_in(uint64_t chances)
{
    return below(chances) == 0;
}

uint64_t hostile(uint64_t sensible)
{
    const uint64_t choices[] = {
        0,
        below(70),
        -below(3),
        -below(4) * RM_PAGE_SIZE,
        -sensible,
        sensible + 1,
        sensible - 1,
        sensible + below(MOST_PAGES) * RM_PAGE_SIZE,
        sensible - below(MOST_PAGES) * RM_PAGE_SIZE,
        sensible ^ 1UL << below(64),
        (uintptr_t)secure_ram + below(SECURE_PAGES) * RM_PAGE_SIZE,
        NORMAL_BASE + NORMAL_PAGES * RM_PAGE_SIZE,
        RM_IMAGE_BASE,
        RM_STACK_TOP - below(4) * RM_PAGE_SIZE,
        RM_SHARED_BASE,
        random_word(),
    };

    return choices[below(COUNT(choices))];
}
