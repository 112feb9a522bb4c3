/*
 * A network's server on the host, between a NIC and clients that obey lines of text. Client 0 also
 * has the SDK's UDP. Each line's answers end with an empty one.
 */
#include <ringmaster/network.h>
#include <ringmaster/region.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "kernel.h"
#include "server.h"

#define NIC_BYTES   (NIC_DESCRIPTOR_BYTES + (size_t)BUFFERS * (NIC_HEADROOM + NIC_FRAME_BYTES))
#define NIC_ADDRESS 0x70000000UL

static const struct {
    uint32_t in, out, depth;
    bool may_cut_linux;
} shares[CLIENTS] = SHARES;

static struct rm_link *links[CLIENTS];
static uint8_t *nic_memory;
static uint64_t given[RX_RING], arrived, taken, sent, wakes;
static uint32_t sizes[RX_RING];

static uint8_t *buffer_at(uint64_t address, size_t size)
{
    CHECK(address % 64 == 0 && address >= NIC_ADDRESS + NIC_DESCRIPTOR_BYTES);
    CHECK(address + size <= NIC_ADDRESS + NIC_BYTES);
    return nic_memory + (address - NIC_ADDRESS);
}

static void say(const char *word, long number, const uint8_t *bytes, size_t size)
{
    printf("%s %ld ", word, number);
    for (size_t i = 0; i < size; i++)
        printf("%02x", bytes[i]);
    putchar('\n');
}

bool nic_start(const struct nic *nic)
{
    return nic->descriptors_address == NIC_ADDRESS;
}

void nic_give(uint32_t slot, uint64_t address)
{
    given[slot] = address;
}

bool nic_take(uint32_t *slot, uint32_t *size)
{
    if (taken == arrived)
        return false;
    *slot = taken++ % RX_RING;
    *size = sizes[*slot];
    return true;
}

int nic_free_slot(void)
{
    return (int)(sent % TX_RING);
}

void nic_send(uint32_t slot, uint64_t address, uint32_t size)
{
    CHECK_EQUAL(slot, sent++ % TX_RING);
    say("wire", 0, buffer_at(address, size), size);
}

bool nic_flush(void)
{
    return true;
}

/* Each is exactly its size, so that the sanitizer sees any access past it. */
static struct rm_link *link_of(long client)
{
    if (!links[client]) {
        size_t size = RM_LINK_BYTES + 2UL * shares[client].depth * RM_SLOT_BYTES;

        links[client] = memset(aligned_alloc(64, size), 0, size);
    }
    return links[client];
}

void *rm_region_map(const char *name, size_t *size)
{
    if (size)
        *size = 0;
    if (strcmp(name, "/nic") == 0)
        return nic_memory = calloc(1, NIC_BYTES);
    return link_of(strcmp(name, "/network") == 0 ? 0 : name[1] - '0');
}

uint64_t rm_region_dma_address(const char *name)
{
    return strcmp(name, "/nic") == 0 ? NIC_ADDRESS : 0;
}

volatile void *rm_device_map(const char *name)
{
    CHECK(strcmp(name, DEVICE) == 0);
    return NULL;
}

const char *rm_getenv(const char *name)
{
    return getenv(name);
}

int64_t rm_syscall(enum rm_syscall number, uint64_t x[RM_SYSCALL_REGISTERS])
{
    wakes += number == RM_SYS_WAKE_LINUX;
    x[1] = (uintptr_t)link_of(LINUX);
    return 0;
}

static void arrive(const uint8_t *bytes, size_t size)
{
    uint32_t slot = arrived++ % RX_RING;

    CHECK(arrived - taken <= RX_RING);
    memcpy(buffer_at(given[slot], NIC_FRAME_BYTES), bytes, size);
    sizes[slot] = (uint32_t)size;
}

static void send_as(long client, const uint8_t *bytes, size_t size)
{
    struct rm_link *link = link_of(client);
    struct rm_slot *slot = &link->slots[shares[client].depth + link->sent++ % shares[client].depth];

    memcpy(slot->frame, bytes, size);
    slot->size = (uint32_t)size;
}

static void read_as(long client)
{
    struct rm_link *link = link_of(client);

    while (link->released != link->delivered) {
        const struct rm_slot *slot = &link->slots[link->released++ % shares[client].depth];

        say("frame", client, slot->frame, slot->size);
    }
}

static void receive_datagram(size_t room)
{
    struct {
        struct rm_udp_ends ends;
        uint8_t data[RM_LARGEST_DATAGRAM];
    } got = {0};
    int size = rm_udp_receive(&got.ends, got.data, room);

    say("status", size, (const uint8_t *)&got, sizeof got.ends + room);
}

static void obey(const char *word, long number, const uint8_t *bytes, size_t size)
{
    const size_t ends = sizeof(struct rm_udp_ends);

    if (strcmp(word, "arrive") == 0)
        arrive(bytes, size);
    else if (strcmp(word, "send") == 0)
        send_as(number, bytes, size);
    else if (strcmp(word, "read") == 0)
        read_as(number);
    else if (strcmp(word, "poke") == 0) /* four bytes of offset, and then the bytes */
        memcpy((uint8_t *)link_of(number) + *(const uint32_t *)bytes, bytes + 4, size - 4);
    else if (strcmp(word, "dump") == 0)
        say("memory", (long)wakes, (const uint8_t *)link_of(number),
            RM_LINK_BYTES + (size_t)shares[number].depth * RM_SLOT_BYTES);
    else if (strcmp(word, "udp-send") == 0)
        say("status", rm_udp_send((const void *)bytes, bytes + ends, size - ends), NULL, 0);
    else if (strcmp(word, "udp-receive") == 0)
        receive_datagram((size_t)number);
    else
        say("status", rm_network_cut_linux(number), NULL, 0);
}

void rm_wait_period(void)
{
    static _Alignas(8) uint8_t bytes[2048];
    static char line[2 * sizeof bytes + 64];

    for (;;) {
        putchar('\n');
        CHECK(fflush(stdout) == 0);
        if (!fgets(line, sizeof line, stdin))
            _Exit(0);
        char *rest, *word = strtok_r(line, " ", &rest);
        long number = strtol(rest, &rest, 10);
        size_t size = 0;

        if (strcmp(word, "job") == 0)
            return;
        for (rest++; rest[0] && rest[1]; rest += 2)
            bytes[size++] = (uint8_t)strtol((char[]){rest[0], rest[1], '\0'}, NULL, 16);
        obey(word, number, bytes, size);
    }
}
