#include <lwip/priv/tcp_priv.h>

#include "socket.h"

#define MILLISECONDS 1000U

static void detach(struct socket *socket)
{
    tcp_arg(socket->tcp, NULL);
    if (socket->state != LISTENING) {
        tcp_recv(socket->tcp, NULL);
        tcp_err(socket->tcp, NULL);
    }
    socket->tcp = NULL;
}

/* After both ends' FIN, lwIP frees a connection without a word. */
static void let_go_if_over(struct socket *socket)
{
    if (socket->tcp && socket->has_ended && socket->is_shut_for_writing)
        detach(socket);
}

/* The window is the ring's size, so all that comes fits. */
static err_t on_input(void *argument, struct tcp_pcb *pcb, struct pbuf *packet, err_t error)
{
    struct socket *socket = argument;

    (void)pcb, (void)error;
    if (!packet) {
        socket->has_ended = true;
        let_go_if_over(socket);
    } else if (packet->tot_len > socket->capacity - socket->used) {
        return ERR_MEM;
    } else {
        input_add_packet(socket, packet);
        pbuf_free(packet);
    }
    return ERR_OK;
}

/* lwIP has already freed the connection. */
static void on_failure(void *argument, err_t error)
{
    struct socket *socket = argument;

    socket->tcp = NULL;
    socket->error = socket_error_of(error);
    if (error == ERR_RST && (socket->state == CONNECTING || socket->has_ended))
        socket->error = socket->has_ended ? -EPIPE : -ECONNREFUSED;
    if (socket->state == CONNECTING)
        socket->state = UNCONNECTED;
    socket->has_ended = socket->is_shut_for_writing = true;
    if (socket->listener)
        socket_free(socket);
}

static void attach(struct socket *socket, struct tcp_pcb *pcb)
{
    socket->tcp = pcb;
    socket->is_stream = true;
    socket->capacity = TCP_WND;
    tcp_arg(pcb, socket);
    tcp_recv(pcb, on_input);
    tcp_err(pcb, on_failure);
    stream_apply_options(socket);
}

void stream_apply_options(struct socket *socket)
{
    const struct tcp_options *options = &socket->options;
    struct tcp_pcb *pcb = socket->tcp;

    if (!pcb || socket->state == LISTENING)
        return;
    if (options->no_delay)
        tcp_nagle_disable(pcb);
    else
        tcp_nagle_enable(pcb);
    pcb->keep_idle = (u32_t)options->idle * MILLISECONDS;
    pcb->keep_intvl = (u32_t)options->interval * MILLISECONDS;
    pcb->keep_cnt = (u32_t)options->count;
}

/* With none to spare, lwIP would take a closed connection that still has data to send. */
int streams_have_room(void)
{
    void *spare = memp_malloc(MEMP_TCP_PCB);

    memp_free(MEMP_TCP_PCB, spare);
    for (const struct tcp_pcb *each = tcp_active_pcbs; each; each = each->next)
        if ((each->state == LAST_ACK || each->state == CLOSING) && each->snd_buf < TCP_SND_BUF)
            return spare || tcp_tw_pcbs;
    return true;
}

int stream_open(struct socket *socket)
{
    struct tcp_pcb *pcb = streams_have_room() ? tcp_new() : NULL;

    if (!pcb)
        return -ENOBUFS;
    socket->options =
        (struct tcp_options){0, TCP_KEEPIDLE_DEFAULT / MILLISECONDS,
                             TCP_KEEPINTVL_DEFAULT / MILLISECONDS, TCP_KEEPCNT_DEFAULT};
    attach(socket, pcb);
    return 0;
}

static void release(struct socket *socket)
{
    struct tcp_pcb *pcb = socket->tcp;
    bool resets = socket->state != LISTENING && (socket->resets_at_close || socket->used);

    if (pcb) {
        detach(socket);
        if (resets || tcp_close(pcb) != ERR_OK)
            tcp_abort(pcb);
    }
    socket_free(socket);
}

void stream_close(struct socket *socket)
{
    for (struct socket *each = sockets; each < sockets + MOST_SOCKETS; each++) {
        each->resets_at_close |= each->listener == socket;
        if (each->listener == socket)
            release(each);
    }
    release(socket);
}

static err_t on_connection(void *argument, struct tcp_pcb *pcb, err_t error)
{
    static uint64_t arrivals;
    struct socket *listener = argument, *socket = socket_find_free();

    if (!pcb || error != ERR_OK || !socket || !listener)
        return ERR_MEM;
    *socket = (struct socket){
        .state = CONNECTED,
        .own = socket_address(pcb->local_ip.addr, pcb->local_port),
        .peer = socket_address(pcb->remote_ip.addr, pcb->remote_port),
        .capacity = TCP_WND,
        .resets_at_close = listener->resets_at_close,
        .listener = listener,
        .arrival = ++arrivals,
        .options = listener->options,
    };
    if (input_create(socket) < 0) {
        socket_free(socket);
        return ERR_MEM;
    }
    attach(socket, pcb);
    tcp_backlog_delayed(pcb);
    return ERR_OK;
}

int stream_listen(struct socket *socket, int backlog)
{
    /* As on Linux, one more can wait than is asked for. Half are kept for those that are open. */
    u8_t most = (u8_t)smaller((unsigned)backlog + 1UL, MOST_CONNECTIONS / 2);
    err_t error = ERR_OK;

    if (socket->state == LISTENING) {
        tcp_backlog_set(socket->tcp, most);
        return 0;
    }
    int status =
        socket->state == UNCONNECTED && socket->tcp ? socket_bind_if_unbound(socket, 0) : -EINVAL;
    struct tcp_pcb *pcb =
        status ? NULL : tcp_listen_with_backlog_and_err(socket->tcp, most, &error);

    if (!pcb)
        return status ?: socket_error_of(error);
    socket->tcp = pcb;
    socket->state = LISTENING;
    tcp_accept(pcb, on_connection);
    return 0;
}

static struct socket *first_waiting(const struct socket *listener)
{
    struct socket *first = NULL;

    for (struct socket *each = sockets; each < sockets + MOST_SOCKETS; each++)
        if (each->listener == listener && (!first || each->arrival < first->arrival))
            first = each;
    return first;
}

int stream_accept(struct socket *listener)
{
    struct socket *socket = first_waiting(listener);

    if (!socket)
        return listener->state == LISTENING && !listener->is_shut_for_reading ? -EAGAIN : -EINVAL;
    socket->listener = NULL;
    tcp_backlog_accepted(socket->tcp);
    return (int)(socket - sockets);
}

static err_t on_connected(void *argument, struct tcp_pcb *pcb, err_t error)
{
    (void)pcb, (void)error;
    ((struct socket *)argument)->state = CONNECTED;
    return ERR_OK;
}

/* A socket whose connection has failed can try again. */
static int reopen(struct socket *socket)
{
    struct tcp_pcb *pcb = streams_have_room() ? tcp_new() : NULL;

    if (!pcb)
        return -ENOBUFS;
    socket->own = socket_address(0, 0);
    socket->has_ended = socket->is_shut_for_writing = false;
    attach(socket, pcb);
    return 0;
}

int stream_connect(struct socket *socket, const struct sockaddr_in *peer)
{
    bool is_unreported = socket->is_connect_unreported;

    if (!peer || socket->state == CONNECTING)
        return peer ? -EALREADY : -EAFNOSUPPORT;
    socket->is_connect_unreported = false;
    if (socket->state != UNCONNECTED)
        return is_unreported ? 0 : -EISCONN;
    if (is_unreported)
        return socket_take_error(socket) ?: -ECONNABORTED;
    uint32_t host = peer->sin_addr.s_addr ?: WIRE32(INADDR_LOOPBACK);
    int status = interface_reaches(host) ? input_create(socket) : -ENETUNREACH;

    status = status ?: socket->tcp ? 0 : reopen(socket);
    status = status ?: socket_bind_if_unbound(socket, host);
    status = status
                 ?: socket_error_of(tcp_connect(socket->tcp, &(ip_addr_t){host},
                                                WIRE16(peer->sin_port), on_connected));
    if (status < 0)
        return status == -EADDRINUSE ? -EADDRNOTAVAIL : status;
    socket->own.sin_addr.s_addr = socket->tcp->local_ip.addr;
    socket->peer = socket_address(host, WIRE16(peer->sin_port));
    socket->state = CONNECTING;
    socket->is_connect_unreported = true;
    return -EINPROGRESS;
}

int stream_shut_down(struct socket *socket, int how)
{
    if (socket->state != LISTENING && (socket->state != CONNECTED || !socket->tcp))
        return -ENOTCONN;
    socket->is_shut_for_reading |= how != SHUT_WR;
    if (how == SHUT_RD || socket->state == LISTENING || socket->is_shut_for_writing)
        return 0;
    int status = socket_error_of(tcp_shutdown(socket->tcp, false, true));

    socket->is_shut_for_writing = status == 0;
    let_go_if_over(socket);
    return status;
}

static size_t room_to_send(const struct socket *socket)
{
    return tcp_sndqueuelen(socket->tcp) + 2 < TCP_SND_QUEUELEN ? tcp_sndbuf(socket->tcp) : 0;
}

long stream_send(struct socket *socket, struct cursor *from)
{
    size_t before = from->done, most = TCP_SND_BUF;

    if (socket->state == CONNECTING)
        return -EAGAIN;
    /* A call that has sent a part reports that, and leaves the error for the next. */
    if (socket->state != CONNECTED || socket->is_shut_for_writing)
        return (before ? 0 : socket_take_error(socket)) ?: -EPIPE;
    while (from->left && most && room_to_send(socket)) {
        struct iovec part = cursor_segment(from);
        size_t size = smaller(smaller(part.iov_len, most), room_to_send(socket));
        u8_t flags = TCP_WRITE_FLAG_COPY | (size < from->left ? TCP_WRITE_FLAG_MORE : 0);

        if (tcp_write(socket->tcp, part.iov_base, (u16_t)size, flags) == ERR_OK)
            cursor_advance(from, size);
        else
            most = size > TCP_MSS ? TCP_MSS : 0;
    }
    tcp_output(socket->tcp);
    return from->done == before && from->left ? -EAGAIN : (long)(from->done - before);
}

long stream_receive(struct socket *socket, struct cursor *to, bool peeks)
{
    if (socket->used) {
        uint32_t size = input_peek(socket, 0, to, socket->used);

        if (!peeks)
            input_drop(socket, size);
        if (!peeks && socket->tcp)
            tcp_recved(socket->tcp, (u16_t)size);
        return size;
    }
    if (socket->error && socket->error != -EPIPE)
        return to->done ? socket->error : socket_take_error(socket);
    if (socket->has_ended || (socket->state == CONNECTED && socket->is_shut_for_reading))
        return 0;
    if (socket->state < CONNECTING)
        return -ENOTCONN;
    return to->left ? -EAGAIN : 0;
}

int stream_events(const struct socket *socket)
{
    bool is_read_out = socket->has_ended || socket->is_shut_for_reading;
    int events = socket->error ? POLLERR : 0;

    if (socket->state == LISTENING)
        return (first_waiting(socket) ? POLLIN | POLLRDNORM : 0) | (is_read_out ? POLLHUP : 0);
    if (socket->state == CONNECTING)
        return 0;
    if (socket->used || is_read_out)
        events |= POLLIN | POLLRDNORM | (is_read_out ? POLLRDHUP : 0);
    if (socket->state == UNCONNECTED || (is_read_out && socket->is_shut_for_writing))
        events |= POLLHUP;
    if (socket->is_shut_for_writing || room_to_send(socket) >= TCP_SND_BUF / 3)
        events |= POLLOUT | POLLWRNORM;
    return events;
}

bool streams_are_flushed(void)
{
    for (const struct tcp_pcb *each = tcp_active_pcbs; each; each = each->next)
        if (each->state != SYN_RCVD && (each->unsent || each->unacked))
            return false;
    return true;
}
