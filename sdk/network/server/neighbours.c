/* ARP, for the enclaves. Each has a table of its own, so that none can push out another's peer. */
#include "server.h"

#define ENTRIES       256
#define ASK_EVERY     (JOBS_PER_SECOND / 4)
#define REFRESH_AFTER (JOBS_PER_SECOND * 30)

#define EVERYONE ((struct mac){UINT32_MAX, UINT16_MAX})

static struct neighbour {
    uint32_t address;
    struct mac mac;
    bool is_known, is_wanted;
    uint64_t next_request;
} neighbours[CLIENTS][ENTRIES];

static uint64_t jobs;

void neighbours_tick(void)
{
    jobs++;
}

static bool is_on_the_subnet(uint32_t address)
{
    return (address & NETMASK) == SUBNET;
}

static struct neighbour *entry_of(int client, uint32_t address)
{
    return &neighbours[client][WIRE32(address) % ENTRIES];
}

bool neighbours_hear(const struct arp *arp)
{
    /* A loop in the network can bring back what Linux has sent. */
    if (is_own_mac(arp->sender_mac))
        return false;
    for (int client = 0; client != ENCLAVES && is_on_the_subnet(arp->sender); client++) {
        struct neighbour *entry = entry_of(client, arp->sender);

        /* On a large subnet, Linux must not push a peer out by asking for other hosts. */
        if (entry->address == arp->sender || !entry->is_wanted)
            *entry = (struct neighbour){arp->sender, arp->sender_mac, true, entry->is_wanted,
                                        jobs + REFRESH_AFTER};
    }
    return arp->operation == WIRE16(ARP_REQUEST) && routing_is_an_enclaves(arp->target);
}

static void write_arp(struct frame *frame, uint16_t operation, uint32_t own, uint32_t other,
                      struct mac to)
{
    *frame = (struct frame){to, OWN_MAC, WIRE16(TYPE_ARP),
                            .arp = {ARP_KINDS, WIRE16(operation), OWN_MAC, own, to, other}};
}

void neighbours_answer(const struct arp *request, struct frame *reply)
{
    write_arp(reply, ARP_REPLY, request->target, request->sender, request->sender_mac);
}

static bool is_broadcast(uint32_t address)
{
    return address == UINT32_MAX || address == (SUBNET | ~NETMASK);
}

static bool is_multicast(uint32_t address)
{
    return WIRE32(address) >> 28 == 14;
}

static struct neighbour *next_hop(int client, uint32_t destination)
{
    uint32_t address = is_on_the_subnet(destination) ? destination : GATEWAY;
    struct neighbour *entry = entry_of(client, address);

    if (!address || is_broadcast(destination) || is_multicast(destination))
        return NULL;
    if (entry->address != address)
        *entry = (struct neighbour){.address = address};
    entry->is_wanted = true;
    return entry;
}

bool neighbours_address(int client, struct frame *frame)
{
    uint32_t to = frame->ip.destination;
    const struct neighbour *hop = next_hop(client, to);

    if (is_multicast(to))
        frame->destination =
            (struct mac){WIRE32(0x01005e00 | (WIRE32(to) >> 16 & 0x7f)), (uint16_t)(to >> 16)};
    else
        frame->destination = hop ? hop->mac : EVERYONE;
    return hop ? hop->is_known : is_broadcast(to) || is_multicast(to);
}

bool neighbours_are_stale(int client, uint32_t destination)
{
    const struct neighbour *hop = next_hop(client, destination);

    return hop && jobs >= hop->next_request;
}

bool neighbours_ask(int client, const struct frame *frame, struct frame *request)
{
    uint32_t source = frame->ip.source, destination = frame->ip.destination;
    struct neighbour *hop = next_hop(client, destination);

    if (!neighbours_are_stale(client, destination))
        return false;
    hop->next_request = jobs + ASK_EVERY;
    write_arp(request, ARP_REQUEST, source, hop->address, EVERYONE);
    return true;
}
