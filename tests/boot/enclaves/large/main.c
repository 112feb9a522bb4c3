/* A program of over a mebibyte, which checks that all of it has arrived. */
#include "../common.h"

#define WORDS (1024UL * 1024 / sizeof(uint32_t))

extern const uint32_t counting[WORDS];

__asm__(".pushsection .rodata\n.balign 4\n"
        "counting: .rept 262144\n.word (. - counting) / 4\n.endr\n.popsection");

int main(void)
{
    size_t wrong = 0;

    for (size_t i = 0; i < WORDS; i++)
        wrong += counting[i] != i;
    say("the large program has arrived: wrong=%zu\n", wrong);
    return 0;
}
