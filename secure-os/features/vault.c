#include <mbedtls/sha256.h>

#include "kernel/kernel.h"
#include "portable/try_lock.h"

/* Intel's commands and status bits, for each of two chips of 16 bits that lie side by side. */
#define ERASE   0x00200020
#define PROGRAM 0x00400040
#define UNLOCK  0x00600060
#define CONFIRM 0x00d000d0
#define READY   0x00800080
#define FAILED  0x003a003a

/* A counter, and then its complement. A write or an erase that is cut short can't keep them so. */
#define RECORD_WORDS (2 * sizeof(struct counter) / sizeof(uint32_t))

static struct counter *const generation = &vault.counters[VAULT_COUNTERS - 1];
static uint64_t secret[VAULT_SECRET_WORDS];
static uint64_t unwritten; /* a bit for each counter */
static uint64_t offset;    /* in the sector, of the next word */
static bool is_writing;

static void load(struct counter found)
{
    for (struct counter *each = vault.counters; each <= generation; each++) {
        if (found.tag == generation->tag ? each == generation
                                         : !each->tag || each->tag == found.tag) {
            *each =
                (struct counter){found.tag, found.value > each->value ? found.value : each->value};
            return;
        }
    }
}

void vault_open(void)
{
    for (uint64_t at = 0; at < 2 * vault.sector_size; at += RECORD_WORDS * sizeof(uint32_t)) {
        const volatile struct counter *record = (const struct counter *)(vault.base + at);
        struct counter found = {record->tag, record->value};

        if (found.tag == ~record[1].tag && found.value == ~record[1].value)
            load(found);
    }
    for (size_t i = 0; i < VAULT_SECRET_WORDS; i++)
        secret[i] = vault.counters[i].value;
    if (*vault.shared_secret)
        (void)mbedtls_sha256((const uint8_t *)vault.shared_secret, strlen(vault.shared_secret),
                             (uint8_t *)secret, false);
    /* The last boot may have left a word half written, so this one starts with an erase. */
    offset = vault.sector_size;
}

static void command(uint32_t first, uint32_t second)
{
    uintptr_t address = vault.base + generation->value % 2 * vault.sector_size + offset;

    mmio_write(address, first);
    mmio_write(address, second);
}

static void write_next(void)
{
    if (offset == vault.sector_size) {
        generation->value++;
        offset = 0;
        for (size_t i = 0; i < VAULT_COUNTERS; i++)
            unwritten |= (uint64_t)(vault.counters[i].value != 0) << i;
        command(UNLOCK, CONFIRM);
        command(ERASE, CONFIRM);
        return;
    }
    const struct counter *counter = &vault.counters[__builtin_ctzl(unwritten)];
    const uint64_t record[] = {counter->tag, counter->value, ~counter->tag, ~counter->value};
    size_t word = offset / sizeof(uint32_t) % RECORD_WORDS;

    command(PROGRAM, (uint32_t)(record[word / 2] >> word % 2 * 32));
    offset += sizeof(uint32_t);
    unwritten &= unwritten - (word == RECORD_WORDS - 1);
}

/* The chips keep a failure in their status, so after one nothing more is written in this boot. */
static int settle(void)
{
    for (size_t step = 0; vault.base && is_writing; step++) {
        uint32_t status = mmio_read(vault.base);

        if ((status & READY) != READY || step > RECORD_WORDS)
            return -RM_EAGAIN;
        if (status & FAILED)
            return -RM_EIO;
        if ((is_writing = unwritten))
            write_next();
    }
    return 0;
}

int64_t vault_advance(struct counter *counter, uint64_t least)
{
    static atomic_bool busy;

    if (vault.base && !generation->value)
        return -RM_ENODEV;
    if (counter != vault.changing && least <= counter->value)
        return (int64_t)counter->value;
    if (!try_lock(&busy))
        return -RM_EAGAIN;
    int64_t result = settle() ?: (int64_t)counter->value;

    if (result >= 0 && least > counter->value) {
        vault.changing = counter;
        counter->value = least;
        unwritten = 1UL << (counter - vault.counters);
        if ((is_writing = vault.base))
            write_next();
        result = -RM_EAGAIN;
    }
    return unlocked(&busy, result);
}

/* The one-step derivation of NIST SP 800-56C, with SHA-256. */
bool vault_derive(const char *name, const void *label, void *key)
{
    struct {
        uint8_t round[4], secret[sizeof secret], name[RM_LONGEST_NAME], label[RM_CHUNK];
    } input = {.round = {0, 0, 0, 1}};

    memcpy(input.secret, secret, sizeof secret);
    memcpy(input.name, name, strlen(name));
    memcpy(input.label, label, sizeof input.label);
    return secret[0] && mbedtls_sha256((const uint8_t *)&input, sizeof input, key, false) == 0;
}

int64_t vault_give_key(void *subject)
{
    struct enclave *enclave = subject;

    if (!enclave->has_keys)
        return -RM_EPERM;
    return vault_derive(enclave->name, enclave->context.x, &enclave->context.x[1]) ? 0 : -RM_ENODEV;
}

int64_t vault_count(struct enclave *enclave)
{
    const uint64_t *x = enclave->context.x;

    if (x[0] >= enclave->counter_count || x[1] > INT64_MAX)
        return x[1] > INT64_MAX ? -RM_ERANGE : -RM_EBADF;
    return vault_advance(&enclave->counters[index_nospec(x[0], enclave->counter_count)], x[1]);
}
