#include "link.h"

#include <ringmaster/region.h>

#include "exclusion.h"

static struct rm_link *link;
static union {
    struct rm_link_settings named;
    uint32_t numbers[sizeof(struct rm_link_settings) / sizeof(uint32_t)];
} settings;

const struct rm_link_settings *rm_link_open(void)
{
    const char *text = link ? NULL : rm_getenv("RINGMASTER_NETWORK");

    if (!text || !(link = rm_region_map("/network", NULL)))
        return link ? &settings.named : NULL;
    for (size_t count = 0; *text && count < sizeof settings / sizeof(uint32_t); text++) {
        if (*text == ' ')
            count++;
        else
            settings.numbers[count] = settings.numbers[count] * 10 + (uint32_t)(*text - '0');
    }
    return &settings.named;
}

bool rm_link_has_port(uint32_t protocol, uint32_t port)
{
    for (const struct rm_port_rule *rule = settings.named.rules; rule->protocol; rule++)
        if (rule->protocol == protocol && port >= rule->first && port <= rule->last)
            return rule->is_own;
    return settings.named.has_other_ports;
}

bool rm_link_reaches(uint32_t address)
{
    const struct rm_link_settings *own = &settings.named;
    bool is_to_group = address == UINT32_MAX || address >> 28 == 14;

    return own->gateway || is_to_group || !((address ^ own->address) & own->netmask);
}

int rm_link_check_datagram(const struct rm_udp_ends *ends, size_t size)
{
    const struct rm_link_settings *own = rm_link_open();

    if (!own || size > RM_LARGEST_DATAGRAM)
        return own ? -RM_EMSGSIZE : -RM_ENODEV;
    if (!own->may_send || !rm_link_has_port(PROTOCOL_UDP, ends->own_port))
        return -RM_EACCES;
    return rm_link_reaches(ends->peer) ? 0 : -RM_ENETUNREACH;
}

const struct ipv4 *rm_link_peek(uint32_t *size)
{
    if (__atomic_load_n(&link->delivered, __ATOMIC_ACQUIRE) == link->released)
        return NULL;
    const struct rm_slot *slot = &link->slots[link->released % settings.named.depth];

    *size = slot->size - ETHERNET_BYTES;
    return (const void *)(slot->frame + ETHERNET_BYTES);
}

void rm_link_release(void)
{
    __atomic_store_n(&link->released, link->released + 1, __ATOMIC_RELEASE);
}

static struct rm_slot *next_to_send(void)
{
    return &link->slots[settings.named.depth + link->sent % settings.named.depth];
}

uint32_t rm_link_room(void)
{
    uint64_t waiting = link->sent - __atomic_load_n(&link->taken, __ATOMIC_ACQUIRE);

    return settings.named.depth - (uint32_t)waiting;
}

struct ipv4 *rm_link_reserve(void)
{
    return rm_link_room() ? (void *)(next_to_send()->frame + ETHERNET_BYTES) : NULL;
}

void rm_link_commit(uint32_t size)
{
    next_to_send()->size = ETHERNET_BYTES + size;
    __atomic_store_n(&link->sent, link->sent + 1, __ATOMIC_RELEASE);
}

uint16_t rm_link_sum(uint64_t sum, const void *bytes, size_t size)
{
    typedef uint64_t __attribute__((aligned(1), may_alias)) word;
    const word *words = bytes;
    unsigned __int128 wide = sum;

    for (; size >= 4 * sizeof(word); size -= 4 * sizeof(word), words += 4)
        wide = wide + words[0] + words[1] + words[2] + words[3];
    for (size_t i = 0; i < size; i++)
        wide += (uint64_t)((const uint8_t *)words)[i] << i % 2 * 8;
    sum = (uint64_t)(wide >> 64) + ((uint64_t)wide >> 32) + (uint32_t)wide;
    while (sum >> 16)
        sum = (sum >> 16) + (sum & UINT16_MAX);
    return (uint16_t)sum;
}

int rm_network_get_stats(struct rm_network_stats *stats)
{
    RM_EXCLUSIVE;
    if (!rm_link_open())
        return -RM_ENODEV;
    const volatile struct rm_link *now = link;

    *stats = (struct rm_network_stats){
        settings.named.address, now->is_up, now->delivered, now->taken, now->dropped, now->refused};
    return 0;
}

int rm_network_cut_linux(bool is_cut)
{
    RM_EXCLUSIVE;
    if (!rm_link_open() || !settings.named.may_cut_linux)
        return link ? -RM_EPERM : -RM_ENODEV;
    __atomic_store_n(&link->cuts_linux, is_cut, __ATOMIC_RELEASE);
    return 0;
}
