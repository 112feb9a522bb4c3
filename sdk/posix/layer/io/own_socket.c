#include "own_socket.h"

#include "../call/wait.h"
#include "../core/socket_stack.h"
#include "descriptor.h"

#define SOCKET_FLAGS (SOCK_NONBLOCK | SOCK_CLOEXEC)

const struct own_socket_calls *own_sockets;
static const struct socket_stack *stack;

/*
 * Evaluates to what the call gives, once that is not EAGAIN. Another thread may close the file. It
 * polls first, or a program whose calls all succeed would never run the stack.
 */
#define PATIENTLY(file, call)                                                                      \
    ({                                                                                             \
        poll_completions();                                                                        \
        long outcome = 0;                                                                          \
        int failure = AWAIT((outcome = (file)->descriptors ? (call) : -EBADF) != -EAGAIN);         \
        failure < 0 ? failure : outcome;                                                           \
    })

static bool is_stream(const struct file *file)
{
    int type = 0;

    stack->get_option(file->handle, SOL_SOCKET, SO_TYPE, &type);
    return type == SOCK_STREAM;
}

static int read_address(const void *address, socklen_t size, struct sockaddr_in *own)
{
    if (size < sizeof *own)
        return -EINVAL;
    memcpy(own, address, sizeof *own);
    return own->sin_family == AF_INET ? 0 : -EAFNOSUPPORT;
}

static void write_address(const struct sockaddr_in *own, void *address, socklen_t *size)
{
    memcpy(address, own, smaller(*size, sizeof *own));
    *size = sizeof *own;
}

static long send_message(struct file *file, struct cursor *from, const struct msghdr *message)
{
    bool is_addressed = message->msg_name && !is_stream(file);
    struct sockaddr_in to;
    long status = is_addressed ? read_address(message->msg_name, message->msg_namelen, &to) : 0;

    if (status < 0)
        return status;
    do
        status = PATIENTLY(file, stack->send(file->handle, from, is_addressed ? &to : NULL));
    while (status >= 0 && from->left);
    if (from->left)
        file_notify(file, POLLOUT);
    return cursor_result(from, status);
}

static long receive_message(struct file *file, struct cursor *to, struct msghdr *message, int flags)
{
    bool peeks = flags & MSG_PEEK, has_edges = !is_stream(file);
    bool waits_for_all = flags & MSG_WAITALL && !peeks && !has_edges;
    struct sockaddr_in from;
    long size;

    do
        size = PATIENTLY(file, stack->receive(file->handle, to, &from, peeks));
    while (size > 0 && to->left && waits_for_all);
    file_notify(file, POLLIN);
    message->msg_flags = has_edges && size > (long)to->done ? MSG_TRUNC : 0;
    if (size >= 0 && has_edges && message->msg_name)
        write_address(&from, message->msg_name, &message->msg_namelen);
    else
        message->msg_namelen = 0;
    return has_edges && flags & MSG_TRUNC ? size : cursor_result(to, size);
}

static long read_socket(struct file *file, struct cursor *to)
{
    return receive_message(file, to, &(struct msghdr){0}, 0);
}

static long write_socket(struct file *file, struct cursor *from)
{
    return send_message(file, from, &(struct msghdr){0});
}

static int socket_events(struct file *file, int wanted)
{
    (void)wanted;
    return stack->events(file->handle);
}

static void close_socket(struct file *file)
{
    stack->close(file->handle);
}

static void describe_socket(struct file *file, struct statx *status)
{
    (void)file;
    status->stx_mode = S_IFSOCK | 0777;
}

static long install(long socket, int flags)
{
    static const struct local_operations operations = {read_socket, write_socket, socket_events,
                                                       close_socket, .describe = describe_socket};
    int fd = socket < 0 ? (int)socket : local_install(KIND_OWN_SOCKET, &operations, O_RDWR | flags);

    if (fd >= 0)
        fd_lookup(fd)->handle = (int)socket;
    else if (socket >= 0)
        stack->close((int)socket);
    return fd;
}

static long open_socket(int type, int protocol)
{
    int kind = type & ~SOCKET_FLAGS;

    if ((kind != SOCK_STREAM && kind != SOCK_DGRAM) ||
        (protocol && protocol != (kind == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP)))
        return -EPROTONOSUPPORT;
    int socket = stack->open(kind == SOCK_STREAM);

    if (socket >= 0)
        running_stack = stack;
    return install(socket, type & SOCKET_FLAGS);
}

static long bind_socket(struct file *file, const void *address, socklen_t size)
{
    struct sockaddr_in own;

    return read_address(address, size, &own) ?: stack->bind(file->handle, &own);
}

static long listen_on(struct file *file, int backlog)
{
    return stack->listen(file->handle, backlog);
}

static long go_on_connecting(const struct file *file, const struct sockaddr_in *peer)
{
    int status = stack->connect(file->handle, peer);

    return status == -EALREADY ? -EAGAIN : status;
}

static long connect_socket(struct file *file, const void *address, socklen_t size)
{
    struct sockaddr_in peer;

    if (size >= sizeof(sa_family_t) && *(const sa_family_t *)address == AF_UNSPEC)
        return stack->connect(file->handle, NULL);
    poll_completions();
    long status = read_address(address, size, &peer) ?: stack->connect(file->handle, &peer);

    if (status == -EINPROGRESS || (status == -EALREADY && !current_syscall->is_nonblocking)) {
        file_notify(file, POLLOUT);
        if (!current_syscall->is_nonblocking)
            status = PATIENTLY(file, go_on_connecting(file, &peer));
    }
    return status == -EAGAIN ? -EINPROGRESS : status;
}

static long get_address(struct file *file, bool of_peer, void *address, socklen_t *size)
{
    struct sockaddr_in found;
    int status = stack->get_address(file->handle, of_peer, &found);

    if (status == 0)
        write_address(&found, address, size);
    return status;
}

static long accept_on(struct file *file, void *address, socklen_t *size, int flags)
{
    if (flags & ~SOCKET_FLAGS)
        return -EINVAL;
    long fd =
        install(PATIENTLY(file, fd_is_available() ? stack->accept(file->handle) : -EMFILE), flags);

    file_notify(file, POLLIN);
    if (fd >= 0 && address)
        get_address(fd_lookup((int)fd), true, address, size);
    return fd;
}

static long shut_down(struct file *file, int how)
{
    return (unsigned)how > SHUT_RDWR ? -EINVAL : stack->shut_down(file->handle, how);
}

static long get_option(struct file *file, int level, int name, void *value, socklen_t *size)
{
    bool is_linger = level == SOL_SOCKET && name == SO_LINGER;
    int setting[2] = {0};

    poll_completions();
    int status = stack->get_option(file->handle, level, name, setting);

    if (status == 0)
        memcpy(value, setting, *size = smaller(*size, is_linger ? sizeof setting : sizeof(int)));
    return status;
}

static long set_option(struct file *file, int level, int name, const void *value, socklen_t size)
{
    bool is_linger = level == SOL_SOCKET && name == SO_LINGER;
    int setting[2] = {0};

    if (size < (is_linger ? sizeof setting : sizeof(int)))
        return -EINVAL;
    memcpy(setting, value, smaller(size, sizeof setting));
    return stack->set_option(file->handle, level, name,
                             is_linger ? setting[0] && !setting[1] : setting[0]);
}

static long count_input(struct file *file, int *count)
{
    poll_completions();
    int result = stack->count_input(file->handle);

    if (result >= 0)
        *count = result;
    return result < 0 ? result : 0;
}

void rm_sockets_install(const struct socket_stack *given)
{
    static const struct own_socket_calls calls = {
        open_socket, bind_socket, listen_on,  connect_socket, accept_on,       shut_down,
        get_address, get_option,  set_option, send_message,   receive_message, count_input,
    };

    stack = given;
    own_sockets = &calls;
}
