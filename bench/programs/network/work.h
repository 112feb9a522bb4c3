/* One generator and receiver for both worlds. It does what the first byte of each datagram says. */
#ifndef WORK_H
#define WORK_H

#include <stddef.h>
#include <stdint.h>

#define PORT      7000
#define LARGEST   1472
#define ACK_EVERY 64

struct message {
    uint64_t kind, number;
    uint8_t rest[LARGEST - 16];
};

/* Both wait. What is sent goes to the last datagram's sender. */
static void take(struct message *message);
static void give(const struct message *message, size_t size);
static uint64_t now(void);

static void time_echoes(struct message *message)
{
    uint64_t total = 0;

    for (uint64_t left = message->number; left; left--) {
        uint64_t start = now();

        message->kind = 'p';
        give(message, 16);
        take(message);
        total += now() - start;
    }
    *message = (struct message){.kind = 'P', .number = total};
    give(message, 16);
}

static _Noreturn void work(void)
{
    static struct message message;

    for (uint64_t received = 0;;) {
        take(&message);
        if (message.kind == 'T')
            for (uint64_t left = message.number; left; left--)
                give(&message, sizeof message);
        else if (message.kind == 'P')
            time_echoes(&message);
        else if (message.kind == 'E' || ++received % ACK_EVERY == 0)
            give(&message, 16);
    }
}

#endif
