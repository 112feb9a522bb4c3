/* Prints when main began. In an enclave that is on stopwatch.c's clock. */
#include "sample.h"

int main(void)
{
    printf("main=%ld\n", now_ns());
}
