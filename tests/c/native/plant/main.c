/* `left` and `right` send to `sink` through a queue, and `sink` answers with a latest value. */
#include <ringmaster/atomic.h>
#include <ringmaster/bus.h>
#include <ringmaster/channel.h>

#include "../check.h"

#define MESSAGES 20
#define SIZE     100

static void send(int queue, int latest)
{
    char text[SIZE + 1];
    struct rm_origin origin;

    CHECK(rm_channel_receive(queue, text, SIZE, NULL) == -RM_EACCES);
    CHECK(rm_channel_send(queue, memset(text, 0, sizeof text), SIZE + 1) == -RM_EMSGSIZE);
    CHECK(rm_atomic_begin() == -RM_EPERM);
    for (int number = 1; number <= MESSAGES; number++) {
        CHECK(rm_channel_send(queue, memset(text, number, SIZE), SIZE) == 0);
        rm_wait_period();
    }
    while (rm_channel_receive(latest, text, 1, &origin) < 0 || text[0] != 2 * MESSAGES)
        rm_wait_period();
    CHECK(origin.sender == rm_channel_sender("sink") && origin.sent_ns <= rm_now_ns());
}

static void receive(int queue, int latest)
{
    uint64_t last[2] = {0};
    struct rm_origin origin;
    char text[SIZE];

    for (char total = 0; total < 2 * MESSAGES; rm_wait_period()) {
        for (; rm_channel_receive(queue, text, SIZE, &origin) == SIZE; total++) {
            uint64_t number = ++last[origin.sender == rm_channel_sender("left")];

            CHECK(origin.number == number && text[0] == (char)number && text[SIZE - 1] == text[0]);
        }
        CHECK(rm_channel_send(latest, &total, 1) == 0);
    }
    CHECK(rm_atomic_begin() == 0);
    CHECK(rm_atomic_begin() == -RM_EBUSY && rm_atomic_end() == 0 && rm_atomic_begin() == 0);
    rm_wait_period();
    CHECK(rm_atomic_end() == -RM_ETIMEDOUT);
}

/* Its period is so long that this is all one job. */
static void meet_the_limits(void)
{
    int limited = rm_channel_open("limited"), drive = rm_bus_open("pins/drive");
    struct rm_bus_result result;

    CHECK(rm_channel_open("queue") == -RM_ENOENT);
    for (int i = 0; i < 3; i++)
        CHECK(rm_channel_send(limited, "", 1) == (i < 2 ? 0 : -RM_EDQUOT));
    CHECK(rm_bus_submit(drive, 2, 1) == -RM_EACCES && rm_bus_submit(drive, 1, 13) == -RM_ERANGE);
    CHECK(rm_bus_submit(drive, 1, 12) == 0 && rm_bus_submit(drive, 1, 11) == -RM_EDQUOT);
    CHECK(rm_bus_result(drive, 1, &result) == 0 && result.value == 12);
}

int main(int argc, char **argv)
{
    (void)argc;
    if (is(argv[0], "slow")) {
        meet_the_limits();
        return 0;
    }
    (is(argv[0], "sink") ? receive : send)(rm_channel_open("queue"), rm_channel_open("latest"));
    rm_printf("done\n");
    return 0;
}
