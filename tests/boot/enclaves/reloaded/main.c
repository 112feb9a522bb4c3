/* An update that outlasts its trial, and then has Linux deliver it again. */
#include <ringmaster.h>

#include "../mixed/await_linux.h"

#define JOBS_IN_A_LIFE 8

int main(void)
{
    rm_printf("the update runs\n");
    while (awaits_linux())
        rm_wait_period();
    for (uint64_t end = rm_get_stats().jobs + JOBS_IN_A_LIFE; rm_get_stats().jobs < end;) {
    }
    return RM_EXIT_TO_UPDATE;
}
