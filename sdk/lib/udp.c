/* The server has judged only whose packet it is, so all of its other fields are checked here. */
#include <ringmaster/network.h>

#include "exclusion.h"
#include "link.h"

#define PLAIN_IPV4    0x45
#define HOPS          64
#define DONT_FRAGMENT 0x4000
#define INTACT        UINT16_MAX

/* A datagram's place in a frame is not aligned, and memcpy would then copy byte by byte. */
static void copy(void *to, const void *from, size_t size)
{
    typedef uint8_t block __attribute__((vector_size(16), aligned(1), may_alias));
    size_t done = 0;

    for (; size - done >= sizeof(block); done += sizeof(block))
        *(block *)((uint8_t *)to + done) = *(const block *)((const uint8_t *)from + done);
    for (; done < size; done++)
        ((uint8_t *)to)[done] = ((const uint8_t *)from)[done];
}

static uint16_t udp_sum(const struct ipv4 *ip, const union transport *udp)
{
    uint64_t pseudo_header =
        (uint64_t)ip->source + ip->destination + WIRE16(PROTOCOL_UDP) + udp->ports.length;

    return rm_link_sum(pseudo_header, udp, WIRE16(udp->ports.length));
}

static union transport *begin_packet(struct ipv4 *ip, uint8_t protocol, uint32_t to, size_t size)
{
    *ip = (struct ipv4){
        .version_and_words = PLAIN_IPV4,
        .length = WIRE16((uint16_t)(sizeof *ip + size)),
        .fragment = WIRE16(DONT_FRAGMENT),
        .hops = HOPS,
        .protocol = protocol,
        .source = WIRE32(rm_link_open()->address),
        .destination = to,
    };
    ip->checksum = (uint16_t)~rm_link_sum(0, ip, sizeof *ip);
    return (union transport *)(ip + 1);
}

int rm_udp_send(const struct rm_udp_ends *ends, const void *data, size_t size)
{
    RM_EXCLUSIVE;
    int status = rm_link_check_datagram(ends, size);
    struct ipv4 *ip = status ? NULL : rm_link_reserve();

    if (!ip)
        return status ?: -RM_EAGAIN;
    uint16_t length = (uint16_t)(sizeof(union transport) + size);
    union transport *udp = begin_packet(ip, PROTOCOL_UDP, WIRE32(ends->peer), length);

    *udp = (union transport){{WIRE16(ends->own_port), WIRE16(ends->peer_port), WIRE16(length), 0}};
    copy(udp + 1, data, size);
    udp->ports.checksum = (uint16_t)~udp_sum(ip, udp) ?: UINT16_MAX;
    rm_link_commit(sizeof *ip + length);
    return 0;
}

static void answer_ping(uint32_t from, const union transport *request, uint32_t size)
{
    struct ipv4 *ip = rm_link_open()->may_send ? rm_link_reserve() : NULL;

    if (!ip || request->icmp.type != PING_REQUEST || rm_link_sum(0, request, size) != INTACT)
        return;
    union transport *reply = begin_packet(ip, PROTOCOL_ICMP, from, size);

    copy(reply, request, size);
    reply->icmp.type = PING_REPLY;
    reply->icmp.checksum = 0;
    reply->icmp.checksum = (uint16_t)~rm_link_sum(0, reply, size);
    rm_link_commit((uint32_t)sizeof *ip + size);
}

/* Returns the header of an intact datagram, or NULL. */
static const union transport *datagram_in(const struct ipv4 *ip, uint32_t room)
{
    uint32_t header = (ip->version_and_words & 15U) * 4, size = WIRE16(ip->length);
    const union transport *inner = (const void *)((const uint8_t *)ip + header);

    if (header < sizeof *ip || header + sizeof *inner > size || size > room ||
        WIRE16(ip->fragment) & (MORE_FRAGMENTS | FRAGMENT_OFFSET) ||
        rm_link_sum(0, ip, header) != INTACT)
        return NULL;
    if (ip->protocol == PROTOCOL_ICMP)
        answer_ping(ip->source, inner, size - header);
    uint32_t length = WIRE16(inner->ports.length);

    if (ip->protocol != PROTOCOL_UDP || length < sizeof *inner || length > size - header)
        return NULL;
    return !inner->ports.checksum || udp_sum(ip, inner) == INTACT ? inner : NULL;
}

int rm_udp_receive(struct rm_udp_ends *ends, void *buffer, size_t size)
{
    RM_EXCLUSIVE;
    const struct rm_link_settings *own = rm_link_open();
    const struct ipv4 *ip;
    uint32_t room;

    for (uint32_t count = 0; own && count < own->depth && (ip = rm_link_peek(&room)); count++) {
        const union transport *udp = datagram_in(ip, room);
        size_t length = udp ? WIRE16(udp->ports.length) - sizeof *udp : 0;

        if (udp) {
            *ends = (struct rm_udp_ends){WIRE32(ip->source), WIRE16(udp->ports.source),
                                         WIRE16(udp->ports.destination)};
            copy(buffer, udp + 1, length < size ? length : size);
        }
        rm_link_release();
        if (udp)
            return (int)length;
    }
    return own ? -RM_EAGAIN : -RM_ENODEV;
}
