/* Prints two draws, of a size that is no whole number of the kernel's. */
#include "../common.h"

#define WORDS 9

int main(int argc, char **argv)
{
    for (int draw = 0; draw < 2; draw++) {
        uint64_t words[WORDS + 1] = {0};

        if (rm_random(words, WORDS * sizeof *words) != 0 || words[WORDS] != 0)
            return 1;
        for (int i = 0; i < WORDS; i++)
            say("%s drew %016lx\n", argv[argc - 1], words[i]);
    }
    return 0;
}
