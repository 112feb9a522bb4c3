#include <ringmaster/channel.h>

#include <string.h>

#include "kernel.h"
#include "names.h"
#include "ticks.h"

static size_t chunk_at(size_t offset, size_t size)
{
    return size - offset < RM_CHUNK ? size - offset : RM_CHUNK;
}

int rm_channel_open(const char *name)
{
    return rm_look_up(RM_NAME_CHANNEL, name);
}

int rm_channel_sender(const char *enclave)
{
    return rm_look_up(RM_NAME_SENDER, enclave);
}

/* Returns the number of receivers. */
static int send_to(int channel, uint64_t receiver, const char *message, size_t size)
{
    size_t offset = 0;
    int status;

    do {
        uint64_t place = (uint64_t)size << 32 | receiver << 16 | offset;
        uint64_t x[RM_SYSCALL_REGISTERS] = {(uint64_t)channel, place};

        if (size)
            memcpy(&x[2], message + offset, chunk_at(offset, size));
        status = (int)rm_syscall(RM_SYS_CHANNEL_SEND, x);
        offset += RM_CHUNK;
    } while (status > 0 && offset < size);
    return status;
}

int rm_channel_send(int channel, const void *message, size_t size)
{
    int receivers = size > UINT16_MAX ? -RM_EMSGSIZE : 1;

    for (int receiver = 0; receiver < receivers; receiver++)
        receivers = send_to(channel, (uint64_t)receiver, message, size);
    return receivers < 0 ? receivers : 0;
}

int rm_channel_receive(int channel, void *message, size_t room, struct rm_origin *origin)
{
    uint64_t head[RM_SYSCALL_REGISTERS] = {(uint64_t)channel, room};
    int size = (int)rm_syscall(RM_SYS_CHANNEL_RECEIVE, head);

    if (size < 0)
        return size;
    for (size_t offset = 0; offset < (size_t)size; offset += RM_CHUNK) {
        uint64_t x[RM_SYSCALL_REGISTERS] = {(uint64_t)channel, offset};
        int status = (int)rm_syscall(RM_SYS_CHANNEL_READ, x);

        if (status < 0)
            return status;
        memcpy((char *)message + offset, &x[1], chunk_at(offset, (size_t)size));
    }
    if (origin)
        *origin = (struct rm_origin){(int)head[1], head[2], rm_ticks_to_ns(head[3])};
    return size;
}
