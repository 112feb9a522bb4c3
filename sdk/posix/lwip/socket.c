#include "socket.h"

#define FIRST_DYNAMIC_PORT 49152

struct socket sockets[MOST_SOCKETS];

struct socket *socket_find_free(void)
{
    for (struct socket *each = sockets; each < sockets + MOST_SOCKETS; each++)
        if (each->state == FREE)
            return each;
    return NULL;
}

void socket_free(struct socket *socket)
{
    if (socket->input)
        rm_memory_unmap(socket->input, RM_WHOLE_PAGES(socket->capacity));
    *socket = (struct socket){FREE};
}

int socket_error_of(err_t error)
{
    switch (error) {
    case ERR_OK:
        return 0;
    case ERR_MEM:
    case ERR_BUF:
        return -ENOBUFS;
    case ERR_WOULDBLOCK:
        return -EAGAIN;
    case ERR_RTE:
        return -ENETUNREACH;
    case ERR_USE:
        return -EADDRINUSE;
    case ERR_RST:
        return -ECONNRESET;
    case ERR_ABRT:
        return -ETIMEDOUT;
    default:
        return -EINVAL;
    }
}

int socket_take_error(struct socket *socket)
{
    int error = socket->error;

    socket->error = 0;
    return error;
}

struct sockaddr_in socket_address(uint32_t address, uint16_t port)
{
    return (struct sockaddr_in){AF_INET, WIRE16(port), {address}, {0}};
}

static uint32_t protocol_of(const struct socket *socket)
{
    return socket->is_stream ? PROTOCOL_TCP : PROTOCOL_UDP;
}

static int bind_to(struct socket *socket, uint32_t address, uint16_t port)
{
    int error = socket->is_stream ? tcp_bind(socket->tcp, &(ip_addr_t){address}, port)
                                  : udp_bind(socket->udp, &(ip_addr_t){address}, port);

    if (error == ERR_OK)
        socket->own = socket_address(address, port);
    return socket_error_of((err_t)error);
}

/* Each socket has one port, so more tries than there are sockets and closing connections are vain.
 */
static int bind_within(struct socket *socket, uint32_t address, uint32_t first, uint32_t last,
                       bool is_local)
{
    uint32_t count = last - first + 1, start = interface_random() % count, tries = 0;

    for (uint32_t i = 0; i < count && tries <= MOST_SOCKETS + MOST_CONNECTIONS; i++) {
        uint32_t port = first + (start + i) % count;

        if (!is_local && !rm_link_has_port(protocol_of(socket), port))
            continue;
        if (bind_to(socket, address, (uint16_t)port) == 0)
            return 0;
        tries++;
    }
    return -EADDRINUSE;
}

static int bind_to_any_port(struct socket *socket, uint32_t address, bool is_local)
{
    const struct rm_link_settings *own = rm_link_open();

    if (is_local || own->has_other_ports)
        return bind_within(socket, address, FIRST_DYNAMIC_PORT, UINT16_MAX, is_local);
    for (const struct rm_port_rule *rule = own->rules; rule->protocol; rule++)
        if (rule->protocol == protocol_of(socket) &&
            bind_within(socket, address, rule->first, rule->last, false) == 0)
            return 0;
    return -EADDRINUSE;
}

int socket_bind(struct socket *socket, const struct sockaddr_in *address)
{
    uint32_t host = address->sin_addr.s_addr;
    uint16_t port = WIRE16(address->sin_port);
    bool is_local = host && host != interface_address();

    if (socket->own.sin_port || !socket->ip)
        return -EINVAL;
    if (host && !interface_is_own(host))
        return -EADDRNOTAVAIL;
    if (port && !is_local && !rm_link_has_port(protocol_of(socket), port))
        return -EACCES;
    int status = socket->is_stream ? 0 : input_create(socket);

    return status ?: port ? bind_to(socket, host, port) : bind_to_any_port(socket, host, is_local);
}

/* A socket that starts on the loopback needs no port of the network's. */
int socket_bind_if_unbound(struct socket *socket, uint32_t peer)
{
    if (socket->own.sin_port)
        return 0;
    int status = socket->is_stream ? 0 : input_create(socket);

    if (status == 0 && bind_to_any_port(socket, 0, socket->is_stream && interface_is_own(peer)) < 0)
        status = interface_is_own(peer) ? bind_to_any_port(socket, peer, true) : -EADDRNOTAVAIL;
    return status;
}

int input_create(struct socket *socket)
{
    void *pages = socket->input;

    if (!pages && rm_memory_map(RM_WHOLE_PAGES(socket->capacity), &pages) < 0)
        return -ENOMEM;
    socket->input = pages;
    return 0;
}

void input_add(struct socket *socket, const void *bytes, uint32_t size)
{
    uint32_t end = (socket->start + socket->used) % socket->capacity;
    uint32_t first = (uint32_t)smaller(size, socket->capacity - end);

    memcpy(socket->input + end, bytes, first);
    memcpy(socket->input, (const uint8_t *)bytes + first, size - first);
    socket->used += size;
}

void input_add_packet(struct socket *socket, const struct pbuf *packet)
{
    for (; packet; packet = packet->next)
        input_add(socket, packet->payload, packet->len);
}

uint32_t input_peek(const struct socket *socket, uint32_t skipped, struct cursor *to, uint32_t size)
{
    uint32_t start = (socket->start + skipped) % socket->capacity;
    uint32_t first = (uint32_t)smaller(size, socket->capacity - start);
    uint32_t copied = cursor_copy(to, TO_PROGRAM, socket->input + start, first);

    return copied + cursor_copy(to, TO_PROGRAM, socket->input, size - first);
}

void input_drop(struct socket *socket, uint32_t size)
{
    socket->start = (socket->start + size) % socket->capacity;
    socket->used -= size;
}
