/* These calls serve sockets, over the same read and write queues as files. */
#include "../core/address.h"
#include "../core/signal_state.h"
#include "../core/time_units.h"
#include "../io/descriptor.h"
#include "../io/own_socket.h"
#include "../io/read.h"
#include "../io/read_wait.h"
#include "../io/rpc.h"
#include "../io/unix_socket.h"
#include "../io/write.h"

#define SOCKET_FLAGS    (SOCK_NONBLOCK | SOCK_CLOEXEC)
#define MAX_OPTION_SIZE 512

#define SEND_FLAGS (MSG_DONTWAIT | MSG_NOSIGNAL | MSG_MORE | MSG_EOR | MSG_CONFIRM)
#define RECEIVE_FLAGS                                                                              \
    (MSG_DONTWAIT | MSG_NOSIGNAL | MSG_PEEK | MSG_WAITALL | MSG_TRUNC | MSG_CMSG_CLOEXEC)

_Static_assert(SOCK_NONBLOCK == O_NONBLOCK && SOCK_CLOEXEC == O_CLOEXEC, "they pass as they are");

#define USE_SOCKET(file, fd)                                                                       \
    ENTER_SYSCALL;                                                                                 \
    struct file *(file) = fd_get(fd);                                                              \
                                                                                                   \
    if (!(file) || !(file_is_socket(file) || is_own_socket(file)))                                 \
    return (file) ? -ENOTSOCK : -EBADF

static enum kind kind_of(int type)
{
    return (type & ~SOCKET_FLAGS) == SOCK_STREAM ? KIND_STREAM_SOCKET : KIND_DATAGRAM_SOCKET;
}

static int flags_of(int type)
{
    return O_RDWR | (type & SOCKET_FLAGS);
}

static bool is_unix_stream(const struct file *file)
{
    return file->family == AF_UNIX && file->kind != KIND_DATAGRAM_SOCKET;
}

static long with_family(long fd, int family)
{
    if (fd >= 0)
        fd_lookup((int)fd)->family = family;
    return fd;
}

long rm_sys_socket(int family, int type, int protocol)
{
    ENTER_SYSCALL;
    if (own_sockets && family != AF_UNIX)
        return family == AF_INET ? own_sockets->open(type, protocol) : -EAFNOSUPPORT;
    long handle =
        RPC(.call = RM_CALL_SOCKET, .max_result = INT32_MAX, .new_files = NEW_FILE_AS_RESULT,
            ARGUMENTS(VALUE(family), VALUE(type & ~SOCKET_FLAGS), VALUE(protocol)));

    if (handle < 0)
        return handle;
    int fd = fd_install((int)handle, kind_of(type), flags_of(type));

    if (fd >= 0)
        fd_lookup(fd)->is_unconnected = true;
    return with_family(fd, family);
}

long rm_sys_socketpair(int family, int type, int protocol, int ends[2])
{
    ENTER_SYSCALL;
    int handles[2];
    long status =
        RPC(.call = RM_CALL_SOCKETPAIR, .new_files = NEW_FILES_AFTER_CALL,
            ARGUMENTS(VALUE(family), VALUE(type & ~SOCKET_FLAGS), VALUE(protocol), OUT(&handles)));

    const int flags[] = {flags_of(type), flags_of(type)};

    if (status < 0 || (status = fd_install_pair(handles, kind_of(type), flags, ends)) < 0)
        return status;
    with_family(ends[0], family);
    with_family(ends[1], family);
    return 0;
}

/* A closed socket keeps its port until Linux has cancelled its read. */
static bool is_a_port_being_freed(void)
{
    FOR_EACH_FILE(file)
    {
        if (file->is_open && !file->descriptors && file_is_socket(file) && !file->pending_writes &&
            file->refcount && file != current_syscall->file && !current_syscall->outer)
            return true;
    }
    return false;
}

static long bind_in_linux(const struct file *file, const void *address, socklen_t size)
{
    return RPC(.sqe = {RM_OP_BIND, .fd = file->handle},
               ARGUMENTS(BYTES_IN(address, size), VALUE(size)));
}

long rm_sys_bind(int fd, const void *address, socklen_t size)
{
    USE_SOCKET(file, fd);
    if (is_own_socket(file))
        return own_sockets->bind(file, address, size);
    if (size > ADDRESS_CAPACITY)
        return -EINVAL;
    long status = AWAIT(!is_a_port_being_freed());

    if (status < 0)
        return status;
    if (is_unix_stream(file))
        return unix_bind(file, address, size);
    status = bind_in_linux(file, address, size);
    /* io_uring frees a closed socket only after the requests that came with the close. */
    if (status == -EADDRINUSE)
        status = bind_in_linux(file, address, size);
    if (status == 0)
        file->port = address_port(address, size);
    return status;
}

long rm_sys_listen(int fd, int backlog)
{
    USE_SOCKET(file, fd);
    if (is_own_socket(file))
        return own_sockets->listen(file, backlog);
    if (is_unix_stream(file) && !file->is_bound_to_path)
        return -EINVAL;
    long status = is_unix_stream(file)
                      ? 0
                      : RPC(.sqe = {RM_OP_LISTEN, .fd = file->handle, .len = (uint32_t)backlog});

    if (status == 0 && file->kind != KIND_LISTENER) {
        read_queue_clear(file);
        file->kind = KIND_LISTENER;
        file->is_unconnected = false;
    }
    return status;
}

long rm_sys_connect(int fd, const void *address, socklen_t size)
{
    USE_SOCKET(file, fd);
    if (is_own_socket(file)) {
        set_blocking_mode(file, false, file->send_timeout);
        return own_sockets->connect(file, address, size);
    }
    bool is_disconnect = size >= sizeof(sa_family_t) && *(const sa_family_t *)address == AF_UNSPEC;

    poll_completions();
    if (file->is_connecting)
        return -EALREADY;
    if (file->kind != KIND_DATAGRAM_SOCKET && !file->is_unconnected && !is_disconnect) {
        bool is_first_report = file->is_connect_unreported;

        file->is_connect_unreported = false;
        return is_first_report ? 0 : -EISCONN;
    }
    if (is_unix_stream(file))
        return unix_connect(file, address, size);
    /* A datagram socket's connect is immediate, so programs don't expect EINPROGRESS. */
    if (file->kind == KIND_STREAM_SOCKET) {
        set_blocking_mode(file, false, file->send_timeout);
        read_queue_clear(file);
    }
    long status = send_message(file, RM_OP_CONNECT, &(struct cursor){0}, address, size);

    /* Another thread has closed it, which has cancelled the connect. */
    if (!file->descriptors)
        return -EBADF;
    file_notify(file, POLLOUT);
    if (status == 0 && file->kind == KIND_DATAGRAM_SOCKET)
        file->peer_port = loopback_port(address, size);
    file->is_connect_unreported = file->is_connecting;
    file->is_unconnected |= is_disconnect && status == 0;
    return file->is_connecting && (status == 0 || status == -EAGAIN) ? -EINPROGRESS : status;
}

long rm_sys_accept4(int fd, void *address, socklen_t *size, int flags)
{
    USE_SOCKET(file, fd);
    set_blocking_mode(file, false, file->receive_timeout);
    if (is_own_socket(file))
        return own_sockets->accept(file, address, size, flags);
    if (file->kind != KIND_LISTENER || flags & ~SOCKET_FLAGS)
        return -EINVAL;
    int result = fd_is_available() ? await_readable(file) : -EMFILE;

    if (result < 0)
        return result;
    struct request *completed = file->reads;

    if ((result = completed->result) >= 0 && copy_peer_address(completed, address, size) < 0) {
        result = -EPROTO;
    } else if (result >= 0) {
        result = request_claim_files(completed)
                     ? fd_install(result, KIND_STREAM_SOCKET, flags_of(flags))
                     : -EIO;
    }
    read_queue_advance(file);
    return with_family(result, file->family);
}

long rm_sys_accept(int fd, void *address, socklen_t *size)
{
    return rm_sys_accept4(fd, address, size, 0);
}

long rm_sys_shutdown(int fd, int how)
{
    USE_SOCKET(file, fd);
    if (is_own_socket(file))
        return own_sockets->shut_down(file, how);
    /* A peer that has stopped reading must not hold up the call that is meant to give up on it. */
    bool is_behind = file->pending_writes && file->kind == KIND_STREAM_SOCKET &&
                     !file->is_connecting && (how == SHUT_WR || how == SHUT_RDWR);
    uint64_t mark = latest_write;
    long status = AWAIT(file->kind != KIND_DATAGRAM_SOCKET || writes_are_done(file, mark));

    if (status == 0 && !(is_behind && how == SHUT_WR))
        status = RPC(.sqe = {RM_OP_SHUTDOWN, .fd = file->handle,
                             .len = is_behind ? SHUT_RD : (uint32_t)how});
    if (status == 0 && is_behind && !file->is_write_shut_down)
        status = queue_shutdown(file);
    file->is_write_shut_down |= status == 0 && how != SHUT_RD;
    return status;
}

static long query_address(int fd, enum rm_call_number which, void *address, socklen_t *size)
{
    USE_SOCKET(file, fd);
    if (is_own_socket(file))
        return own_sockets->get_address(file, which == RM_CALL_GETPEERNAME, address, size);
    struct sockaddr_storage given;
    socklen_t length = sizeof given;
    long status = PROXY_CALL(which, VALUE(file->handle), OUT(&given), IN_OUT(&length));

    if (status < 0 || (status = address_copy_out(file, &given, length, address, size)) < 0)
        return status;
    if (which == RM_CALL_GETSOCKNAME)
        file->port = address_port(&given, length);
    return 0;
}

long rm_sys_getsockname(int fd, void *address, socklen_t *size)
{
    return query_address(fd, RM_CALL_GETSOCKNAME, address, size);
}

long rm_sys_getpeername(int fd, void *address, socklen_t *size)
{
    return query_address(fd, RM_CALL_GETPEERNAME, address, size);
}

/* The layer enforces these timeouts itself, so Linux can't ignore them. */
static uint64_t *timeout_named(struct file *file, int level, int name)
{
    if (level != SOL_SOCKET || (name != SO_RCVTIMEO && name != SO_SNDTIMEO))
        return NULL;
    return name == SO_RCVTIMEO ? &file->receive_timeout : &file->send_timeout;
}

static long copy_option_out(void *value, socklen_t *size, const void *setting, size_t length)
{
    *size = (socklen_t)smaller(*size, length);
    memcpy(value, setting, *size);
    return 0;
}

long rm_sys_getsockopt(int fd, int level, int name, void *value, socklen_t *size)
{
    USE_SOCKET(file, fd);
    const uint64_t *timeout = timeout_named(file, level, name);

    if (timeout) {
        struct timeval time = as_timeval(*timeout);

        return copy_option_out(value, size, &time, sizeof time);
    }
    if (is_own_socket(file))
        return own_sockets->get_option(file, level, name, value, size);
    if (level == SOL_SOCKET && name == SO_ERROR) {
        poll_completions();
        return copy_option_out(value, size, &(int){-take_pending_error(file)}, sizeof(int));
    }
    char setting[MAX_OPTION_SIZE];
    socklen_t capacity = (socklen_t)smaller(*size, sizeof setting), length = capacity;
    long status = PROXY_CALL(RM_CALL_GETSOCKOPT, VALUE(file->handle), VALUE(level), VALUE(name),
                             BYTES_OUT(setting, capacity), IN_OUT(&length));

    if (status < 0 || length > capacity)
        return status < 0 ? status : -EPROTO;
    return copy_option_out(value, size, setting, length);
}

long rm_sys_setsockopt(int fd, int level, int name, const void *value, socklen_t size)
{
    USE_SOCKET(file, fd);
    uint64_t *timeout = timeout_named(file, level, name);

    if (size > MAX_OPTION_SIZE || (timeout && size < sizeof(struct timeval)))
        return -EINVAL;
    if (timeout)
        return from_timeval(value, timeout) ? 0 : -EDOM;
    if (is_own_socket(file))
        return own_sockets->set_option(file, level, name, value, size);
    return PROXY_CALL(RM_CALL_SETSOCKOPT, VALUE(file->handle), VALUE(level), VALUE(name),
                      BYTES_IN(value, size), VALUE(size));
}

long rm_sys_sendmsg(int fd, const struct msghdr *message, int flags)
{
    USE_SOCKET(file, fd);
    struct cursor from;
    long result = cursor_start(&from, message->msg_iov, (long)message->msg_iovlen);

    if (result < 0 || flags & ~SEND_FLAGS || message->msg_controllen)
        return result < 0 ? result : -EOPNOTSUPP;
    set_blocking_mode(file, flags & MSG_DONTWAIT, file->send_timeout);
    if (is_own_socket(file))
        result = own_sockets->send(file, &from, message);
    else if (file->kind == KIND_DATAGRAM_SOCKET && message->msg_name)
        result = send_datagram(file, &from, message->msg_name, message->msg_namelen);
    else
        result = file_write(file, &from, AT_POSITION);
    return flags & MSG_NOSIGNAL ? result : signals_on_broken_pipe(result);
}

long rm_sys_sendto(int fd, const void *buffer, size_t size, int flags, const void *address,
                   socklen_t address_size)
{
    struct msghdr message = {
        .msg_name = (void *)address,
        .msg_namelen = address_size,
        .msg_iov = &(struct iovec){(void *)buffer, size},
        .msg_iovlen = 1,
    };

    return rm_sys_sendmsg(fd, &message, flags);
}

long rm_sys_recvmsg(int fd, struct msghdr *message, int flags)
{
    USE_SOCKET(file, fd);
    struct cursor to;
    int status = cursor_start(&to, message->msg_iov, (long)message->msg_iovlen);

    if (status < 0 || flags & ~RECEIVE_FLAGS)
        return status < 0 ? status : -EOPNOTSUPP;
    set_blocking_mode(file, flags & MSG_DONTWAIT, file->receive_timeout);
    message->msg_controllen = 0;
    if (is_own_socket(file))
        return own_sockets->receive(file, &to, message, flags);
    if (file->kind == KIND_DATAGRAM_SOCKET)
        return receive_datagram(file, &to, message, flags);
    message->msg_namelen = 0;
    message->msg_flags = 0;
    return file_read(file, &to, AT_POSITION, flags);
}

long rm_sys_recvfrom(int fd, void *buffer, size_t size, int flags, void *address,
                     socklen_t *address_size)
{
    struct msghdr message = {
        .msg_name = address,
        .msg_namelen = address ? *address_size : 0,
        .msg_iov = &(struct iovec){buffer, size},
        .msg_iovlen = 1,
    };
    long result = rm_sys_recvmsg(fd, &message, flags);

    if (result >= 0 && address)
        *address_size = message.msg_namelen;
    return result;
}
