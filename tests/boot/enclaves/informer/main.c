/* Sends to an enclave that holds secrets and never receives, and counts what it can tell. */
#include <ringmaster/channel.h>

#include "../common.h"

int main(int argc, char **argv)
{
    int refused[] = {0, 0};

    for (int i = 0; i < 10; i++) {
        refused[0] += rm_channel_send(rm_channel_open("private"), NULL, 0) != 0;
        refused[1] += rm_channel_send(rm_channel_open("public"), NULL, 0) != 0;
        rm_wait_period();
    }
    say("%s: private=%d public=%d\n", argv[argc - 1], refused[0], refused[1]);
    return 0;
}
