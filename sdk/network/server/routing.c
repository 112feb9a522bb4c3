/* Whose frame it is. The same rules say who gets one, and who may send one. */
#include "server.h"

#define ANY      0
#define UNLISTED (-2)
/* Unreachable, source quench, redirect, time exceeded and parameter problem. */
#define ICMP_ERRORS (1U << 3 | 1U << 4 | 1U << 5 | 1U << 11 | 1U << 12)

/* For each address, the rule for the rest of its ports comes last. The table ends with address 0.
 */
static const struct rule {
    uint32_t address;
    uint16_t first, last;
    uint8_t protocol;
    int8_t client;
} rules[] = RULES;

/* The end of a packet that is in this machine. */
struct end {
    uint32_t address;
    uint16_t port;
    uint8_t protocol;
    bool lacks_port; /* as a fragment does, which could so pass for anyone's */
};

/* A ping's identifier stands for a port. One that is nobody's goes to the first at that address. */
static int owner_of(struct end end)
{
    int first = UNLISTED;

    for (const struct rule *rule = rules; rule->address; rule++) {
        if (rule->address != end.address)
            continue;
        if (rule->protocol == ANY && (first == UNLISTED || !end.lacks_port))
            return rule->client;
        if (end.lacks_port)
            return NOBODY;
        if ((end.protocol == rule->protocol || end.protocol == PROTOCOL_ICMP) &&
            end.port >= rule->first && end.port <= rule->last)
            return rule->client;
        first = first == UNLISTED ? rule->client : first;
    }
    return first == UNLISTED || end.protocol == PROTOCOL_ICMP ? first : NOBODY;
}

bool routing_is_an_enclaves(uint32_t address)
{
    for (const struct rule *rule = rules; rule->address; rule++)
        if (rule->address == address && rule->client != LINUX)
            return true;
    return false;
}

/* Returns NULL if the packet lacks that header, or is a later fragment. */
static const union transport *read_end(const struct ipv4 *ip, uint32_t size, bool is_source,
                                       struct end *end)
{
    uint32_t header = (ip->version_and_words & 15U) * 4, fragment = WIRE16(ip->fragment);
    const union transport *inner = (const void *)((const uint8_t *)ip + header);

    *end = (struct end){is_source ? ip->source : ip->destination, 0, ip->protocol, true};
    if (header < sizeof *ip || header + sizeof *inner > size || fragment & FRAGMENT_OFFSET)
        return NULL;
    end->port = WIRE16(is_source ? inner->ports.source : inner->ports.destination);
    end->lacks_port = fragment & MORE_FRAGMENTS;
    if (end->protocol == PROTOCOL_ICMP) {
        end->port = WIRE16(inner->icmp.id);
        end->lacks_port |= inner->icmp.type != PING_REQUEST && inner->icmp.type != PING_REPLY;
    }
    return inner;
}

/* An ICMP error is the business of whoever has the packet that it quotes. */
static int owner_of_packet(const struct ipv4 *ip, uint32_t room, bool is_source)
{
    uint32_t size = WIRE16(ip->length);
    struct end end, quoted;

    /* Nothing that a client sends comes back to another, by way of a router. */
    if (ip->version_and_words >> 4 != 4 || size > room ||
        routing_is_an_enclaves(is_source ? ip->destination : ip->source))
        return NOBODY;
    const union transport *inner = read_end(ip, size, is_source, &end);

    if (!inner || end.protocol != PROTOCOL_ICMP || inner->icmp.type >= 32 ||
        !(ICMP_ERRORS >> inner->icmp.type & 1))
        return owner_of(end);
    uint32_t left = size - (uint32_t)((const uint8_t *)(inner + 1) - (const uint8_t *)ip);

    if (left < sizeof *ip || ip->fragment & WIRE16(MORE_FRAGMENTS))
        return NOBODY;
    read_end((const void *)(inner + 1), left, !is_source, &quoted);
    return quoted.address == end.address ? owner_of(quoted) : NOBODY;
}

bool routing_is_arp(const struct frame *frame, uint32_t size)
{
    return frame->type == WIRE16(TYPE_ARP) && size >= ARP_FRAME && frame->arp.kinds == ARP_KINDS;
}

int routing_receiver(const struct frame *frame, uint32_t size)
{
    int rest = LINUX_HAS_THE_REST ? LINUX : NOBODY;
    bool is_to_group = frame->destination.high & 1;

    if (!is_to_group && !is_own_mac(frame->destination))
        return NOBODY;
    if (routing_is_arp(frame, size)) {
        uint32_t target = frame->arp.target;

        return target == LINUX_ADDRESS || !routing_is_an_enclaves(target) ? LINUX : NOBODY;
    }
    if (frame->type != WIRE16(TYPE_IPV4))
        return frame->type == WIRE16(TYPE_IPV6) ? rest : NOBODY;
    int owner = owner_of_packet(&frame->ip, size - ETHERNET_BYTES, false);

    return owner == UNLISTED ? rest : owner;
}

/* With no address of its own in the description, Linux may take any that is free. */
static bool is_free_for_linux(uint32_t address)
{
    return LINUX_HAS_THE_REST && (!address || (!LINUX_ADDRESS && address != GATEWAY));
}

/* Any other type could hide a forgery, as a VLAN's tag would, or make the switch stop the port. */
bool routing_allows(int sender, const struct frame *frame, uint32_t size)
{
    if (!is_own_mac(frame->source))
        return false;
    if (routing_is_arp(frame, size)) {
        uint32_t address = frame->arp.sender;

        return is_own_mac(frame->arp.sender_mac) &&
               (address == LINUX_ADDRESS ||
                (is_free_for_linux(address) && !routing_is_an_enclaves(address)));
    }
    if (frame->type != WIRE16(TYPE_IPV4))
        return frame->type == WIRE16(TYPE_IPV6) && LINUX_HAS_THE_REST;
    int owner = owner_of_packet(&frame->ip, size - ETHERNET_BYTES, true);

    return owner == UNLISTED ? sender == LINUX && is_free_for_linux(frame->ip.source)
                             : owner == sender;
}
