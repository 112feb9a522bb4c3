#include <netinet/tcp.h>
/* lwIP's is the size, and Linux's the option for it. */
#undef TCP_MSS

#include "socket.h"

#define OPTION(level, name) ((level) << 16 | (name))
#define LONGEST_KEEPALIVE   32767
#define SMALLEST_INPUT      2048

/* `check` looks for this in a `binary`. */
static const volatile char mark[] = "ringmaster-sockets";

static int open_socket(bool is_stream)
{
    struct socket *socket = socket_find_free();

    if (!interface_start() || !socket)
        return socket ? -ENETDOWN : -ENOBUFS;
    int status = is_stream ? stream_open(socket) : datagram_open(socket);

    if (status < 0)
        return status;
    socket->state = UNCONNECTED;
    socket->own = socket_address(0, 0);
    return (int)(socket - sockets);
}

static void close_socket(int number)
{
    struct socket *socket = &sockets[number];

    if (socket->state != FREE)
        (socket->is_stream ? stream_close : datagram_close)(socket);
}

static bool finish(void)
{
    for (int number = 0; number < MOST_SOCKETS; number++)
        close_socket(number);
    return streams_are_flushed();
}

static int bind_socket(int number, const struct sockaddr_in *address)
{
    return socket_bind(&sockets[number], address);
}

static int listen_on(int number, int backlog)
{
    return sockets[number].is_stream ? stream_listen(&sockets[number], backlog) : -EOPNOTSUPP;
}

static int connect_socket(int number, const struct sockaddr_in *peer)
{
    return (sockets[number].is_stream ? stream_connect : datagram_connect)(&sockets[number], peer);
}

static int accept_on(int number)
{
    return sockets[number].is_stream ? stream_accept(&sockets[number]) : -EOPNOTSUPP;
}

static int shut_down(int number, int how)
{
    struct socket *socket = &sockets[number];

    if (socket->is_stream)
        return stream_shut_down(socket, how);
    socket->is_shut_for_reading |= how != SHUT_WR;
    socket->is_shut_for_writing |= how != SHUT_RD;
    return socket->state == CONNECTED ? 0 : -ENOTCONN;
}

static int get_address(int number, bool of_peer, struct sockaddr_in *address)
{
    const struct socket *socket = &sockets[number];
    uint32_t peer = socket->peer.sin_addr.s_addr;

    *address = of_peer ? socket->peer : socket->own;
    if (socket->state == CONNECTED && !address->sin_addr.s_addr)
        address->sin_addr.s_addr = interface_is_own(peer) ? peer : interface_address();
    return !of_peer || socket->state == CONNECTED ? 0 : -ENOTCONN;
}

/* Returns lwIP's bit for an option that is one, or 0. */
static u8_t flag_of(int option)
{
    switch (option) {
    case OPTION(SOL_SOCKET, SO_REUSEADDR):
        return SOF_REUSEADDR;
    case OPTION(SOL_SOCKET, SO_KEEPALIVE):
        return SOF_KEEPALIVE;
    case OPTION(SOL_SOCKET, SO_BROADCAST):
        return SOF_BROADCAST;
    default:
        return 0;
    }
}

static int *tcp_option(struct socket *socket, int option)
{
    switch (socket->is_stream ? option : 0) {
    case OPTION(IPPROTO_TCP, TCP_NODELAY):
        return &socket->options.no_delay;
    case OPTION(IPPROTO_TCP, TCP_KEEPIDLE):
        return &socket->options.idle;
    case OPTION(IPPROTO_TCP, TCP_KEEPINTVL):
        return &socket->options.interval;
    case OPTION(IPPROTO_TCP, TCP_KEEPCNT):
        return &socket->options.count;
    default:
        return NULL;
    }
}

/* Returns -1 for one that it doesn't have. */
static int option_of(struct socket *socket, int option)
{
    const int *of_tcp = tcp_option(socket, option);

    if (of_tcp || flag_of(option))
        return of_tcp ? *of_tcp : socket->ip && ip_get_option(socket->ip, flag_of(option));
    switch (option) {
    case OPTION(SOL_SOCKET, SO_ERROR):
        return -socket_take_error(socket);
    case OPTION(SOL_SOCKET, SO_TYPE):
        return socket->is_stream ? SOCK_STREAM : SOCK_DGRAM;
    case OPTION(SOL_SOCKET, SO_DOMAIN):
        return AF_INET;
    case OPTION(SOL_SOCKET, SO_PROTOCOL):
        return socket->is_stream ? IPPROTO_TCP : IPPROTO_UDP;
    case OPTION(SOL_SOCKET, SO_ACCEPTCONN):
        return socket->state == LISTENING;
    case OPTION(SOL_SOCKET, SO_LINGER):
        return socket->resets_at_close;
    case OPTION(SOL_SOCKET, SO_RCVBUF):
        return (int)socket->capacity;
    case OPTION(SOL_SOCKET, SO_SNDBUF):
        return TCP_SND_BUF;
    case OPTION(IPPROTO_IP, IP_TTL):
        return socket->ip ? socket->ip->ttl : IP_DEFAULT_TTL;
    case OPTION(IPPROTO_IP, IP_TOS):
        return socket->ip ? socket->ip->tos : 0;
    default:
        return -1;
    }
}

static int option_number(int level, int name)
{
    return ((unsigned)level | (unsigned)name) >> 15 ? -1 : OPTION(level, name);
}

static int get_option(int number, int level, int name, int *value)
{
    *value = option_of(&sockets[number], option_number(level, name));
    return *value < 0 ? -ENOPROTOOPT : 0;
}

static int set_in_pcb(struct ip_pcb *ip, int option, int value)
{
    if (flag_of(option) && value)
        ip_set_option(ip, flag_of(option));
    else if (flag_of(option))
        ip_reset_option(ip, flag_of(option));
    else if (option == OPTION(IPPROTO_IP, IP_TOS))
        ip->tos = (u8_t)value;
    else if (option != OPTION(IPPROTO_IP, IP_TTL))
        return -ENOPROTOOPT;
    else if (value < 1 || value > UINT8_MAX)
        return -EINVAL;
    else
        ip->ttl = (u8_t)value;
    return 0;
}

/* As on Linux, a buffer's size is only a wish. A datagram socket's counts until it is bound. */
static int set_option(int number, int level, int name, int value)
{
    struct socket *socket = &sockets[number];
    int option = option_number(level, name), *of_tcp = tcp_option(socket, option);
    struct ip_pcb of_an_ended_stream = {0};

    if (of_tcp && name != TCP_NODELAY && (value < 1 || value > LONGEST_KEEPALIVE))
        return -EINVAL;
    if (of_tcp) {
        *of_tcp = name == TCP_NODELAY ? value != 0 : value;
        stream_apply_options(socket);
    } else if (option == OPTION(SOL_SOCKET, SO_LINGER)) {
        socket->resets_at_close = value;
    } else if (option == OPTION(SOL_SOCKET, SO_RCVBUF)) {
        if (!socket->is_stream && !socket->input)
            socket->capacity = (uint32_t)larger(smaller((unsigned)value, 4 << 20), SMALLEST_INPUT);
    } else if (option != OPTION(SOL_SOCKET, SO_SNDBUF)) {
        return set_in_pcb(socket->ip ?: &of_an_ended_stream, option, value);
    }
    return 0;
}

static long send_on(int number, struct cursor *from, const struct sockaddr_in *to)
{
    struct socket *socket = &sockets[number];

    return socket->is_stream ? stream_send(socket, from) : datagram_send(socket, from, to);
}

static long receive_on(int number, struct cursor *to, struct sockaddr_in *from, bool peeks)
{
    struct socket *socket = &sockets[number];

    return socket->is_stream ? stream_receive(socket, to, peeks)
                             : datagram_receive(socket, to, from, peeks);
}

static int events_of(int number)
{
    return (sockets[number].is_stream ? stream_events : datagram_events)(&sockets[number]);
}

static int count_input(int number)
{
    struct socket *socket = &sockets[number];

    if (socket->is_stream || !socket->used)
        return socket->state == LISTENING ? -EINVAL : (int)socket->used;
    return (int)datagram_receive(socket, &(struct cursor){0}, &(struct sockaddr_in){0}, true);
}

void rm_sockets_start(void)
{
    static const struct socket_stack stack = {
        interface_poll, finish,     open_socket, close_socket, bind_socket, listen_on,
        connect_socket, accept_on,  shut_down,   get_address,  get_option,  set_option,
        send_on,        receive_on, events_of,   count_input,
    };

    (void)mark[0];
    rm_sockets_install(&stack);
}
