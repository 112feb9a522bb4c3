/* Fails an assertion in each of its first two lives. */
#include <assert.h>
#include <ringmaster.h>
#include <stdio.h>

int main(void)
{
    printf("asserting: life=%lu\n", rm_restarts());
    assert(rm_restarts() == 2);
    return 0;
}
