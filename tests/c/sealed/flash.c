/* Two NOR chips side by side, and the calls that lead to the kernel's vault. */
#include "machine.h"

#include "../../../sdk/lib/kernel.h"
#include "kernel/kernel.h"

#define SECTOR 4096
#define READY  0x00800080

static _Alignas(8) uint32_t cells[2UL * SECTOR / sizeof(uint32_t)];
static uint32_t pending_command;
static unsigned busy_polls;

struct vault vault = {
    .sector_size = SECTOR,
    .shared_secret = "",
    .counters = {{1, 0},
                 {2, 0},
                 {3, 0},
                 {4, 0},
                 {100, 0},
                 {101, 0},
                 {102, 0},
                 [VAULT_COUNTERS - 1] = {16, 0}},
};

static struct enclave enclave = {
    .name = "sealer", .counters = &vault.counters[4], .counter_count = 3, .has_keys = true};

void flash_load(const char *file)
{
    FILE *stream = fopen(file, "rb");

    /* With none, the board has no vault. */
    if (stream) {
        CHECK_EQUAL(fread(cells, sizeof cells, 1, stream), 1);
        CHECK_EQUAL(fclose(stream), 0);
        vault.base = (uintptr_t)cells;
    } else {
        vault.sector_size = 0;
        vault.shared_secret = "in the firmware";
    }
    vault_open();
}

void flash_save(const char *file)
{
    FILE *stream = vault.base ? fopen(file, "wb") : NULL;

    CHECK(!stream || (fwrite(cells, sizeof cells, 1, stream) == 1 && fclose(stream) == 0));
}

uint32_t mmio_read(uintptr_t address)
{
    CHECK(address - vault.base < sizeof cells);
    return busy_polls && busy_polls-- ? 0 : READY;
}

static uint32_t some_bits(void)
{
    return chance_below(2) ? chance_below(UINT16_MAX) << 16 | chance_below(UINT16_MAX) : 0;
}

static void erase(size_t word, bool is_cut)
{
    for (size_t i = 0; i < SECTOR / sizeof *cells; i++)
        cells[word - word % (SECTOR / sizeof *cells) + i] |= is_cut ? some_bits() : UINT32_MAX;
}

void mmio_write(uintptr_t address, uint32_t value)
{
    size_t word = (address - vault.base) / sizeof *cells;
    uint32_t command = pending_command;

    CHECK(address - vault.base < sizeof cells && !busy_polls);
    pending_command = command ? 0 : value;
    if (!command || command == 0x00600060)
        return;
    bool is_cut = is_last_step();

    if (command == 0x00400040) {
        CHECK_EQUAL(cells[word], UINT32_MAX);
        cells[word] &= is_cut ? value | some_bits() : value;
    } else {
        CHECK(command == 0x00200020 && value == 0x00d000d0);
        erase(word, is_cut);
    }
    busy_polls = chance_below(3);
    if (is_cut)
        cut_power();
}

int64_t rm_syscall(enum rm_syscall number, uint64_t x[RM_SYSCALL_REGISTERS])
{
    memcpy(enclave.context.x, x, RM_SYSCALL_REGISTERS * sizeof *x);
    CHECK(number == RM_SYS_KEY || number == RM_SYS_COUNTER);

    int64_t status = number == RM_SYS_KEY ? vault_give_key(&enclave) : vault_count(&enclave);

    memcpy(x, enclave.context.x, RM_SYSCALL_REGISTERS * sizeof *x);
    return status;
}

int rm_look_up(enum rm_name kind, const char *name);
int rm_look_up(enum rm_name kind, const char *name)
{
    CHECK_EQUAL(kind, RM_NAME_COUNTER);
    return strcmp(name, "/epoch0") == 0 ? 1 : 2;
}
