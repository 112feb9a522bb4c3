/*
 * Each job empties the NIC's ring, and sets each frame aside for its client, so that no client's
 * frames wait behind another's. Then it copies each client's share in each direction, and lends
 * what is left of the shares to those who have more.
 */
#include <ringmaster/abi/syscalls.h>
#include <ringmaster/region.h>
#include <string.h>

#include "kernel.h"
#include "server.h"

#define BUFFER_BYTES (NIC_HEADROOM + NIC_FRAME_BYTES)
#define PATIENCE     (3 * JOBS_PER_SECOND)

#define ACQUIRE(counter)        __atomic_load_n(&(counter), __ATOMIC_ACQUIRE)
#define RELEASE(counter, value) __atomic_store_n(&(counter), value, __ATOMIC_RELEASE)

static const struct share {
    uint32_t in, out, depth;
    bool may_cut_linux;
} shares[CLIENTS] = SHARES;

static struct client {
    struct rm_link *link; /* NULL while it is off the network */
    uint16_t first, last; /* of the buffers that are set aside for it */
    uint32_t waiting;
    /* An enclave's frame whose next hop is not known, and the jobs that it may yet wait. */
    struct rm_slot held;
    uint32_t patience;
} clients[CLIENTS];

static uint8_t *memory;
static uint64_t memory_address;
static uint16_t in_ring[RX_RING], next[BUFFERS], sizes[BUFFERS], first_free;
static uint32_t may_send; /* what is left of this job's frames */
static bool has_news_for_linux;

/* Each slot of the TX ring has the buffer with its own number. */
static size_t offset_of(uint32_t buffer)
{
    return NIC_DESCRIPTOR_BYTES + (size_t)buffer * BUFFER_BYTES + NIC_HEADROOM;
}

static struct frame *frame_in(uint32_t buffer)
{
    return (struct frame *)(memory + offset_of(buffer));
}

/* It copies no byte past the end, which may be another client's. */
static void copy(void *to, const void *from, uint32_t size)
{
    typedef uint8_t block __attribute__((vector_size(16), aligned(1), may_alias));
    block *out = to;
    const block *in = from;

    for (const block *end = in + size / 64UL * 4; in != end; in += 4, out += 4) {
        block a = in[0], b = in[1], c = in[2], d = in[3];

        out[0] = a, out[1] = b, out[2] = c, out[3] = d;
    }
    for (uint32_t left = size % 64 / 16; left; left--) {
        *out++ = *in++;
        __asm__ volatile("" ::: "memory"); /* or it becomes a call to a slower memcpy */
    }
    *(block *)((uint8_t *)to + size - 16) = *(const block *)((const uint8_t *)from + size - 16);
    __asm__ volatile("" ::: "memory");
}

static void send(int slot, uint32_t size)
{
    nic_send((uint32_t)slot, memory_address + offset_of((uint32_t)slot), size);
    may_send--;
}

static void free_buffer(uint16_t buffer)
{
    next[buffer] = first_free;
    first_free = buffer;
}

static void fill_slot(uint32_t slot)
{
    in_ring[slot] = first_free;
    first_free = next[first_free];
    nic_give(slot, memory_address + offset_of(in_ring[slot]));
}

static bool set_aside(int owner, uint16_t buffer, bool is_congested)
{
    struct client *client = &clients[owner];

    if (!client->link || !shares[owner].in)
        return false;
    if (client->waiting == shares[owner].depth || (is_congested && owner == LINUX)) {
        client->link->dropped++;
        return false;
    }
    *(client->waiting++ ? &next[client->last] : &client->first) = buffer;
    client->last = buffer;
    return true;
}

static void sort_arrivals(bool is_congested)
{
    uint32_t slot, size, answers = 0;

    for (uint32_t count = 0; count < RX_RING && nic_take(&slot, &size); count++) {
        uint16_t buffer = in_ring[slot];
        const struct frame *frame = frame_in(buffer);
        bool is_whole = size >= SHORTEST_FRAME && size <= RM_LONGEST_FRAME;
        int owner = is_whole ? routing_receiver(frame, size) : NOBODY, reply;

        if (routing_is_arp(frame, size) && neighbours_hear(&frame->arp) && answers < MOST_ANSWERS &&
            (reply = nic_free_slot()) >= 0) {
            neighbours_answer(&frame->arp, frame_in((uint32_t)reply));
            send(reply, ARP_FRAME);
            answers++;
        }
        sizes[buffer] = (uint16_t)size;
        if (owner == NOBODY || !set_aside(owner, buffer, is_congested))
            free_buffer(buffer);
        fill_slot(slot);
    }
}

static uint32_t room_in(int index, uint64_t delivered)
{
    uint64_t unread = delivered - ACQUIRE(clients[index].link->released);

    return unread < shares[index].depth ? shares[index].depth - (uint32_t)unread : 0;
}

static uint32_t least(uint64_t a, uint64_t b)
{
    return (uint32_t)(a < b ? a : b);
}

/* Returns how many frames it has delivered. */
static uint32_t deliver(int index, uint32_t most)
{
    struct client *client = &clients[index];

    if (!client->link || !client->waiting)
        return 0;
    uint64_t position = ACQUIRE(client->link->delivered);
    uint32_t count = least(least(most, client->waiting), room_in(index, position));

    for (uint32_t i = 0; i < count; i++) {
        struct rm_slot *slot = &client->link->slots[position++ % shares[index].depth];
        uint16_t buffer = client->first;

        slot->size = sizes[buffer];
        copy(slot->frame, frame_in(buffer), sizes[buffer]);
        client->first = next[buffer];
        free_buffer(buffer);
    }
    client->waiting -= count;
    RELEASE(client->link->delivered, position);
    has_news_for_linux |= count && index == LINUX;
    return count;
}

/* Leaves in that slot of the NIC's what is to go out, and returns its size, or 0. */
static uint32_t prepare(int index, const struct rm_slot *from, struct frame *frame)
{
    struct client *client = &clients[index];
    uint32_t size = ACQUIRE(from->size);

    if (size >= SHORTEST_FRAME && size <= RM_LONGEST_FRAME) {
        copy(frame, from->frame, size);
        if (index != LINUX) {
            frame->source = OWN_MAC;
            frame->type = WIRE16(TYPE_IPV4);
        }
        if (routing_allows(index, frame, size))
            return size;
    }
    client->link->refused++;
    return 0;
}

/* Once in a job, and outside its share: a request for its next hop, or the frame that waited. */
static void find_next_hop(int index)
{
    struct client *client = &clients[index];
    struct frame *held = (struct frame *)client->held.frame;
    int slot = nic_free_slot();

    if (!client->patience || slot < 0)
        return;
    if (client->held.size && neighbours_address(index, held)) {
        copy(frame_in((uint32_t)slot), held, client->held.size);
        send(slot, client->held.size);
        client->held.size = client->patience = 0;
        return;
    }
    if (neighbours_ask(index, held, frame_in((uint32_t)slot)))
        send(slot, ARP_FRAME);
    if (--client->patience == 0) {
        client->link->dropped += client->held.size != 0;
        client->held.size = 0;
    }
}

/*
 * Returns the size of what is to go out: the frame, a request for its next hop, or nothing. To ask
 * again for a next hop that is known, `held` keeps only the frame's addresses.
 */
static uint32_t address(int index, struct frame *frame, uint32_t size)
{
    struct client *client = &clients[index];

    if (neighbours_address(index, frame)) {
        if (!client->patience && neighbours_are_stale(index, frame->ip.destination)) {
            copy(client->held.frame, frame, SHORTEST_FRAME);
            client->patience = 1;
        }
        return size;
    }
    client->link->dropped += client->held.size != 0;
    /* The budget has one such copy for each enclave. */
    if (client->patience != PATIENCE) {
        copy(client->held.frame, frame, size);
        client->held.size = size;
        client->patience = PATIENCE;
    }
    return neighbours_ask(index, frame, frame) ? ARP_FRAME : 0;
}

/* A frame that is refused counts too, so that it can't take another's time. */
static void take(int index, uint32_t most)
{
    struct rm_link *link = clients[index].link;
    const uint32_t depth = shares[index].depth;
    int slot;

    if (!link || !shares[index].out)
        return;
    uint64_t position = ACQUIRE(link->taken), sent = ACQUIRE(link->sent);
    uint32_t count = sent - position > depth ? 0 : least(least(most, may_send), sent - position);

    for (; count && (slot = nic_free_slot()) >= 0; count--) {
        struct frame *frame = frame_in((uint32_t)slot);
        uint32_t size = prepare(index, &link->slots[depth + position++ % depth], frame);

        if (size && (index == LINUX || (size = address(index, frame, size))))
            send(slot, size);
        else
            may_send--;
    }
    RELEASE(link->taken, sent - position > depth ? sent : position);
}

/* Each call maps a few more of the pages that Linux has given. */
static struct rm_link *linuxs_link(void)
{
    static struct rm_link *link;
    uint64_t x[RM_SYSCALL_REGISTERS] = {RM_TAG_NETWORK, LINUX_BYTES};

    if (LINUX_BYTES && !link && rm_syscall(RM_SYS_MAP_REGION, x) == 0)
        link = (struct rm_link *)x[1];
    return link;
}

static void move_frames(bool is_congested)
{
    uint32_t may_deliver = FRAMES_IN;

    may_send = FRAMES_OUT;
    sort_arrivals(is_congested);
    for (int index = 0; index < CLIENTS; index++) {
        may_deliver -= deliver(index, shares[index].in);
        find_next_hop(index);
        take(index, shares[index].out);
    }
    for (int index = 0; index < CLIENTS; index++) {
        may_deliver -= deliver(index, may_deliver);
        take(index, may_send);
    }
}

static void run_job(void)
{
    struct rm_link *linux_link = linuxs_link();
    bool is_cut = false, is_congested = false;

    for (int index = 0; index < ENCLAVES; index++) {
        is_cut |= shares[index].may_cut_linux && ACQUIRE(clients[index].link->cuts_linux);
        is_congested |=
            CONGESTION_CUTS_LINUX && !room_in(index, ACQUIRE(clients[index].link->delivered));
    }
    clients[LINUX].link = is_cut ? NULL : linux_link;
    neighbours_tick();
    move_frames(is_congested);
    bool is_up = nic_flush();

    for (int index = 0; index < ENCLAVES; index++)
        clients[index].link->is_up = is_up;
    if (!linux_link)
        return;
    /* What it has sent while it was cut off must not go out later. */
    if (is_cut)
        RELEASE(linux_link->taken, ACQUIRE(linux_link->sent));
    has_news_for_linux |= linux_link->is_up != (is_up && !is_cut);
    linux_link->is_up = is_up && !is_cut;
    if (has_news_for_linux || ACQUIRE(linux_link->wants_room))
        rm_syscall(RM_SYS_WAKE_LINUX, (uint64_t[RM_SYSCALL_REGISTERS]){0});
    has_news_for_linux = false;
}

int main(void)
{
    memory = rm_region_map("/nic", NULL);
    memory_address = rm_region_dma_address("/nic");
    struct nic nic = {rm_device_map(DEVICE), memory, memory_address, {0}};

    memcpy(nic.mac, &OWN_MAC, sizeof nic.mac);
    for (int index = 0; index < ENCLAVES; index++)
        clients[index].link = rm_region_map((char[]){'/', (char)('0' + index), '\0'}, NULL);
    if (!nic_start(&nic))
        return 1;
    for (uint32_t buffer = TX_RING; buffer < BUFFERS; buffer++)
        free_buffer((uint16_t)buffer);
    for (uint32_t slot = 0; slot < RX_RING; slot++)
        fill_slot(slot);
    for (;; rm_wait_period())
        run_job();
}
