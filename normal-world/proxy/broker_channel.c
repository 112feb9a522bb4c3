#include "broker_channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

union fd_message {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static ssize_t send_parts(int channel, struct iovec *parts, size_t count, int file)
{
    union fd_message control = {
        .header = {.cmsg_len = CMSG_LEN(sizeof file),
                   .cmsg_level = SOL_SOCKET,
                   .cmsg_type = SCM_RIGHTS},
    };
    struct msghdr message = {
        .msg_iov = parts,
        .msg_iovlen = count,
        .msg_control = &control,
        .msg_controllen = file < 0 ? 0 : sizeof control,
    };

    memcpy(CMSG_DATA(&control.header), &file, sizeof file);
    return sendmsg(channel, &message, 0);
}

/* Returns the descriptor that came with it, or -1. */
static int receive(int channel, void *buffer, size_t size)
{
    union fd_message control;
    struct iovec whole = {buffer, size};
    struct msghdr message = {
        .msg_iov = &whole,
        .msg_iovlen = 1,
        .msg_control = &control,
        /* CMSG_SPACE would add padding, and so leave room for a second descriptor. */
        .msg_controllen = CMSG_LEN(sizeof(int)),
    };
    int file = -1;

    if (recvmsg(channel, &message, 0) > 0 && CMSG_FIRSTHDR(&message) &&
        control.header.cmsg_type == SCM_RIGHTS && control.header.cmsg_len == CMSG_LEN(sizeof file))
        memcpy(&file, CMSG_DATA(&control.header), sizeof file);
    return file;
}

int32_t broker_ask(int channel, const struct rm_call *call, int file, const void *data, size_t size)
{
    struct iovec parts[] = {{(void *)call, sizeof *call}, {(void *)data, size}};
    int32_t result = -EIO;

    if (file < 0)
        return -EBADF;
    if (send_parts(channel, parts, data ? 2 : 1, file) < 0)
        return -errno;
    int given = receive(channel, &result, sizeof result);

    return given < 0 ? result : given;
}

int broker_receive(int channel, struct broker_request *request)
{
    memset(request, 0, sizeof *request);
    return receive(channel, request, sizeof *request);
}

void broker_reply(int channel, int32_t result, int file)
{
    /* The file is lost if the I/O process has no descriptor left for it. */
    if (file >= 0)
        result = -EMFILE;
    (void)send_parts(channel, &(struct iovec){&result, sizeof result}, 1, file);
}
