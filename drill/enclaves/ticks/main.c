/* For calibration: ends each job at once, asleep on its devices if it has any. */
#include <ringmaster.h>

int main(void)
{
    for (;;)
        rm_wait_event(rm_now_ns() + 1500000);
}
