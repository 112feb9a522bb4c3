/* A network's client, whose UDP ports are those of this machine's loopback. */
#include <errno.h>
#include <netinet/in.h>
#include <ringmaster/network.h>
#include <ringmaster/region.h>
#include <sys/socket.h>
#include <unistd.h>

#include "../../lib/exclusion.h"
#include "../../lib/link.h"

#define MOST_PORTS 256

static struct port {
    uint16_t number;
    int socket;
} ports[MOST_PORTS];
static size_t port_count;
static struct rm_link *counters;

static struct sockaddr_in on_loopback(uint16_t port)
{
    return (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
}

static int socket_of(uint16_t port)
{
    for (size_t i = 0; i < port_count; i++)
        if (ports[i].number == port)
            return ports[i].socket;
    if (port_count == MOST_PORTS)
        return -EMFILE;
    struct sockaddr_in own = on_loopback(port);
    int opened = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (opened < 0 || bind(opened, (struct sockaddr *)&own, sizeof own) != 0) {
        int error = errno;

        close(opened);
        return -error;
    }
    ports[port_count++] = (struct port){port, opened};
    return opened;
}

static int open_listed_ports(void)
{
    const struct rm_link_settings *own = rm_link_open();
    int status = 0;

    if (!own || counters)
        return own ? 0 : -RM_ENODEV;
    for (const struct rm_port_rule *rule = own->rules; rule->protocol; rule++)
        if (rule->is_own && rule->protocol == PROTOCOL_UDP)
            for (uint32_t port = rule->first; port <= rule->last && status >= 0; port++)
                status = socket_of((uint16_t)port);
    counters = status < 0 ? NULL : rm_region_map("/network", NULL);
    return status < 0 ? status : 0;
}

int rm_udp_send(const struct rm_udp_ends *ends, const void *data, size_t size)
{
    RM_EXCLUSIVE;
    int status = open_listed_ports() ?: rm_link_check_datagram(ends, size);
    int from = status ?: socket_of(ends->own_port);
    struct sockaddr_in peer = on_loopback(ends->peer_port);

    if (from < 0)
        return from;
    if (sendto(from, data, size, 0, (struct sockaddr *)&peer, sizeof peer) < 0)
        return -errno;
    counters->taken++;
    return 0;
}

int rm_udp_receive(struct rm_udp_ends *ends, void *buffer, size_t size)
{
    RM_EXCLUSIVE;
    int status = open_listed_ports();

    for (size_t i = 0; !status && i < port_count; i++) {
        struct sockaddr_in peer = {0};
        ssize_t length = recvfrom(ports[i].socket, buffer, size, MSG_TRUNC,
                                  (struct sockaddr *)&peer, &(socklen_t){sizeof peer});
        const struct rm_link_settings *own = rm_link_open();

        if (length < 0 || length > RM_LARGEST_DATAGRAM)
            continue;
        /* A reply must be able to reach it, so it seems to be the subnet's first host. */
        *ends = (struct rm_udp_ends){(own->address & own->netmask) + 1, ntohs(peer.sin_port),
                                     ports[i].number};
        counters->delivered++;
        return (int)length;
    }
    return status ?: -RM_EAGAIN;
}
