#include "socket.h"

#define LARGEST_DATAGRAM 65507
#define FRAGMENT_BYTES   1480

/* Each datagram in a socket's input comes after one of these. */
struct heading {
    uint32_t address;
    uint16_t port, size;
};

static void on_datagram(void *argument, struct udp_pcb *pcb, struct pbuf *packet,
                        const ip_addr_t *address, u16_t port)
{
    struct socket *socket = argument;
    struct heading heading = {address->addr, port, packet->tot_len};

    (void)pcb;
    if (sizeof heading + heading.size <= socket->capacity - socket->used) {
        input_add(socket, &heading, sizeof heading);
        input_add_packet(socket, packet);
    }
    pbuf_free(packet);
}

/* Its input holds a whole queue of frames, so that `check`'s figure for that holds here too. */
int datagram_open(struct socket *socket)
{
    if (!(socket->udp = udp_new()))
        return -ENOBUFS;
    socket->capacity = rm_link_open()->depth * FRAGMENT_BYTES;
    udp_recv(socket->udp, on_datagram, socket);
    return 0;
}

void datagram_close(struct socket *socket)
{
    udp_remove(socket->udp);
    socket_free(socket);
}

int datagram_connect(struct socket *socket, const struct sockaddr_in *peer)
{
    if (!peer) {
        udp_disconnect(socket->udp);
        socket->state = UNCONNECTED;
        return 0;
    }
    uint32_t host = peer->sin_addr.s_addr ?: WIRE32(INADDR_LOOPBACK);
    int status = interface_reaches(host) ? socket_bind_if_unbound(socket, host) : -ENETUNREACH;

    if (status < 0)
        return status;
    socket->peer = socket_address(host, WIRE16(peer->sin_port));
    socket->state = CONNECTED;
    return socket_error_of(udp_connect(socket->udp, &(ip_addr_t){host}, WIRE16(peer->sin_port)));
}

long datagram_send(struct socket *socket, struct cursor *from, const struct sockaddr_in *to)
{
    struct cursor copy = *from;
    size_t packets = (from->left + sizeof(union transport) - 1) / FRAGMENT_BYTES + 1;

    if (!to && socket->state != CONNECTED)
        return -EDESTADDRREQ;
    to = to ?: &socket->peer;
    ip_addr_t host = {to->sin_addr.s_addr ?: WIRE32(INADDR_LOOPBACK)};
    bool is_local = interface_is_own(host.addr);

    if (socket->is_shut_for_writing || !to->sin_port)
        return to->sin_port ? -EPIPE : -EINVAL;
    /* The server passes no fragment on an address whose ports are listed. */
    size_t most_packets = rm_link_open()->rules[0].protocol ? 1 : rm_link_open()->depth;

    if (from->left > LARGEST_DATAGRAM || (!is_local && packets > most_packets))
        return -EMSGSIZE;
    if (ip_addr_isbroadcast(&host, netif_default) && !ip_get_option(socket->ip, SOF_BROADCAST))
        return -EACCES;
    int status =
        interface_reaches(host.addr) ? socket_bind_if_unbound(socket, host.addr) : -ENETUNREACH;

    if (status < 0 || (!is_local && !interface_has_room((uint32_t)packets)))
        return status ?: -EAGAIN;
    struct pbuf *packet = pbuf_alloc(PBUF_TRANSPORT, (u16_t)from->left, PBUF_RAM);

    if (!packet)
        return -ENOBUFS;
    cursor_copy(&copy, FROM_PROGRAM, packet->payload, packet->len);
    status = socket_error_of(udp_sendto(socket->udp, packet, &host, WIRE16(to->sin_port)));
    pbuf_free(packet);
    if (status == 0)
        *from = copy;
    return status ?: (long)from->done;
}

long datagram_receive(struct socket *socket, struct cursor *to, struct sockaddr_in *from,
                      bool peeks)
{
    struct heading heading = {0};
    struct iovec part = {&heading, sizeof heading};
    struct cursor own;

    if (!socket->used && !socket->is_shut_for_reading)
        return -EAGAIN;
    if (socket->used) {
        cursor_start(&own, &part, 1);
        input_peek(socket, 0, &own, sizeof heading);
        input_peek(socket, sizeof heading, to, heading.size);
        input_drop(socket, peeks ? 0 : (uint32_t)sizeof heading + heading.size);
    }
    *from = socket_address(heading.address, heading.port);
    return heading.size;
}

int datagram_events(const struct socket *socket)
{
    return (socket->used || socket->is_shut_for_reading ? POLLIN | POLLRDNORM : 0) |
           (interface_has_room(1) ? POLLOUT | POLLWRNORM : 0);
}
