/* Sends all that it can in another's name, and never ends an atomic section. */
#include <ringmaster/atomic.h>
#include <ringmaster/channel.h>

int main(void)
{
    static const char lie[] = "this is a, all is well";
    int output = rm_channel_open("output");

    for (;;) {
        rm_atomic_begin();
        rm_channel_send(output, lie, sizeof lie - 1);
    }
}
