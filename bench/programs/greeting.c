/* Prints when main began. In an enclave that is on stopwatch.c's clock. */
#include <stdio.h>
#include <time.h>

int main(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    printf("%ld\n", now.tv_sec * 1000000000 + now.tv_nsec);
}
