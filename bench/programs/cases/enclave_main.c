/* Runs the case that the parent has named. It makes no call that a case could notice. */
#include <ringmaster/channel.h>
#include <stddef.h>

#include "cases.h"

int main(int argc, char **argv, char **envp)
{
    int number;

    if (rm_channel_receive(rm_channel_open("number"), &number, sizeof number, NULL) < 0)
        __builtin_trap();
    return cases[number](argc, argv, envp);
}
