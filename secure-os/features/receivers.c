#include "kernel/kernel.h"

/* With the buffer full, bytes stay in the FIFO, and the UART itself notices any that it loses. */
static void fill(const struct device *device)
{
    struct receiver *receiver = device->receiver;
    uint8_t bytes[RM_DEVICE_CHUNK];

    for (uint32_t left = receiver->fifo; left;) {
        size_t wanted = earlier(earlier(left, sizeof bytes), receiver->size - receiver->count);
        int64_t count = devices_read(device, bytes, wanted);

        for (int64_t i = 0; i < count; i++)
            receiver->buffer[(receiver->first + receiver->count++) % receiver->size] = bytes[i];
        left = wanted ? left - (uint32_t)wanted : 0;
    }
}

uint64_t receivers_poll(const struct core *core, uint64_t now)
{
    uint64_t next = SCHED_NEVER;

    for (const struct device *device = core->first_polled; device;
         device = device->receiver->next) {
        struct receiver *receiver = device->receiver;
        struct task *task = device->owner->task;

        if (now >= receiver->next_poll) {
            receiver->next_poll = now - now % receiver->period + receiver->period;
            fill(device);
            /* The empty FIFO will raise no interrupt. */
            if (receiver->count && device->wakes_owner && task->listening)
                sched_wake(task, now);
        }
        next = earlier(next, receiver->next_poll);
    }
    return next;
}

size_t receivers_take(struct receiver *receiver, uint8_t *bytes, size_t size)
{
    size_t count = earlier(size, receiver->count);

    for (size_t i = 0; i < count; i++)
        bytes[i] = receiver->buffer[(receiver->first + i) % receiver->size];
    receiver->first = (uint32_t)((receiver->first + count) % receiver->size);
    receiver->count -= (uint32_t)count;
    return count;
}
