/* Channels, with a sender and a receiver that really run at once, and with hostile arguments. */
#include <pthread.h>
#include <sched.h>
#include <string.h>

#include <ringmaster/abi/errors.h>

#include "check.h"
#include "features/channels.h"

#define SIZE     72
#define CHUNKS   3
#define DEPTH    3
#define MESSAGES 100000

static struct channel channel;
static struct lane lanes[2];
static struct port senders[2], receiver;

static void set_up(bool is_queue)
{
    size_t slots = is_queue ? DEPTH : CHANNEL_LATEST_SLOTS;

    channel = (struct channel){is_queue, SIZE, DEPTH, 1};
    for (size_t i = 0; i < 2; i++) {
        free(lanes[i].slots);
        memset(&lanes[i], 0, sizeof lanes[i]);
        lanes[i].slots = calloc(slots * CHANNEL_SLOT_WORDS(SIZE), sizeof(uint64_t));
        lanes[i].sender = i;
        senders[i] = (struct port){.channel = &channel, .out = &lanes[i], .out_count = 1};
    }
    receiver = (struct port){.channel = &channel, .in = lanes, .in_count = is_queue ? 2 : 1};
}

static int64_t send_number(struct port *port, uint64_t number)
{
    int64_t status = 1;

    for (uint64_t chunk = 0; status == 1 && chunk < CHUNKS; chunk++) {
        uint64_t x[] = {0, (uint64_t)SIZE << 32 | chunk * RM_CHUNK, number, number, number, number};

        status = channels_send(port, x, number, 0);
    }
    return status;
}

/* 0 if there is none. A message from the first sender must be whole. */
static uint64_t receive_number(uint64_t *sender)
{
    uint64_t head[RM_SYSCALL_REGISTERS] = {0, SIZE};
    int64_t size = channels_receive(&receiver, head);

    for (int64_t offset = 0; offset < size; offset += RM_CHUNK) {
        uint64_t x[RM_SYSCALL_REGISTERS] = {0, (uint64_t)offset};

        CHECK_EQUAL(channels_read(&receiver, x), 0);
        CHECK(head[1] || (size == SIZE && x[1] == head[2] && x[4] == head[2]));
    }
    *sender = head[1];
    return size < 0 ? 0 : head[2];
}

static void *send_all(void *unused)
{
    for (uint64_t number = 1; number <= MESSAGES; number++)
        while (send_number(&senders[0], number) == -RM_EAGAIN)
            sched_yield();
    return unused;
}

static void nothing_is_torn_lost_or_reordered(bool is_queue)
{
    pthread_t thread;
    uint64_t sender;

    set_up(is_queue);
    CHECK_EQUAL(pthread_create(&thread, NULL, send_all, NULL), 0);
    for (uint64_t last = 0; last < MESSAGES;) {
        uint64_t number = receive_number(&sender);

        if (!number) {
            sched_yield();
            continue;
        }
        CHECK(is_queue ? number == last + 1 : number >= last);
        last = number;
    }
    pthread_join(thread, NULL);
}

static uint64_t hostile(void)
{
    static const uint64_t edges[] = {0, 1, RM_CHUNK, 2UL * RM_CHUNK, SIZE, 3UL * RM_CHUNK, ~0U};

    return edges[random_below(sizeof edges / sizeof *edges)];
}

static void a_hostile_sender_costs_another_nothing(void)
{
    uint64_t heard[2] = {0};
    uint64_t sender;

    set_up(true);
    for (uint64_t job = 1; job <= MESSAGES; job++) {
        for (int i = 0; i < 4; i++) {
            uint64_t x[RM_SYSCALL_REGISTERS] = {0, hostile() << 32 | hostile()};

            channels_send(&senders[1], x, job, 0);
            CHECK_EQUAL(channels_receive(&senders[1], x), -RM_EACCES);
            CHECK_EQUAL(channels_read(&senders[1], x), -RM_EINVAL);
        }
        CHECK_EQUAL(send_number(&senders[0], job), 1);
        for (int i = 0; i < 2; i++)
            if (receive_number(&sender))
                heard[sender]++;
        CHECK_EQUAL(heard[0], job);
    }
    CHECK(heard[1] > 1000);
}

int main(void)
{
    nothing_is_torn_lost_or_reordered(true);
    nothing_is_torn_lost_or_reordered(false);
    a_hostile_sender_costs_another_nothing();
    return 0;
}
