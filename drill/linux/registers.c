// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Puts random values in every system register at once, lets the enclaves run, and looks for a
 * change. It tries all encodings, so there is no list to leave one off.
 */
#include <linux/slab.h>
#include <linux/smp.h>

#include "drill.h"
#include "sweep.h"

/* Some times what an Armv8.0 core has. */
#define MOST_KNOWN 1024
/* After its first round, a core tries this many again of those that trapped. */
#define SAMPLE              512
#define HOLDS_IN_A_SCENARIO 16

#define OS_LOCKED BIT(1)
/* In MDSCR_EL1, under that lock: HDE and INTdis. */
#define HALT_AND_MASK (BIT(14) | 3 << 22)
#define SINGLE_STEP   BIT(0)
#define COUNTERS_ON   BIT(0)

struct known {
    u32 encoding;
    u64 original, held;
};

static struct core {
    struct known readable[MOST_KNOWN];
    u16 writable[MOST_KNOWN];
    size_t readable_count, writable_count;
    u64 random;
    long tries;
    bool has_swept;
} * cores;

struct findings {
    bool has_el2, has_locked, has_lost_translation;
    u32 changed;
};

/* Linux's generator is out of bounds meanwhile, as is all its code. */
static u64 draw(struct core *core)
{
    core->random ^= core->random << 13;
    core->random ^= core->random >> 7;
    return core->random ^= core->random << 17;
}

/* The first six get theirs from sweep_untranslated. The others would end the sweep. */
static bool is_spared(u32 encoding)
{
    switch (encoding) {
    case ENCODING(3, 0, 1, 0, 0):  /* SCTLR */
    case ENCODING(3, 0, 2, 0, 0):  /* TTBR0 */
    case ENCODING(3, 0, 2, 0, 1):  /* TTBR1 */
    case ENCODING(3, 0, 2, 0, 2):  /* TCR */
    case ENCODING(3, 0, 10, 2, 0): /* MAIR */
    case ENCODING(3, 0, 12, 0, 0): /* VBAR */
    case ENCODING(3, 0, 4, 2, 0):  /* SPSel */
    case ENCODING(3, 3, 4, 2, 1):  /* DAIF */
        return true;
    default:
        return false;
    }
}

static u64 operand_for(struct core *core, u32 encoding)
{
    /* No address, or DC ZVA could clear some of Linux. */
    if (encoding < ENCODING(2, 0, 0, 0, 0))
        return (draw(core) | BIT(54)) & ~BIT(55);
    /* One of the secure world's software interrupts. Linux's own would stop its cores. */
    if (encoding >= ENCODING(3, 0, 12, 11, 5) && encoding <= ENCODING(3, 0, 12, 11, 7))
        return draw(core) | BIT(27);
    return draw(core);
}

/* Those that change by themselves are not compared. */
static u64 steady_bits(u32 encoding)
{
    switch (encoding) {
    case ENCODING(3, 3, 14, 0, 1):  /* CNTPCT */
    case ENCODING(3, 3, 14, 0, 2):  /* CNTVCT */
    case ENCODING(3, 3, 14, 2, 0):  /* CNTP_TVAL */
    case ENCODING(3, 3, 14, 3, 0):  /* CNTV_TVAL */
    case ENCODING(3, 0, 12, 1, 0):  /* ISR */
    case ENCODING(3, 0, 12, 12, 2): /* ICC_HPPIR1 */
    case ENCODING(3, 3, 4, 2, 0):   /* NZCV */
        return 0;
    case ENCODING(3, 3, 14, 2, 1): /* CNTP_CTL */
    case ENCODING(3, 3, 14, 3, 1): /* CNTV_CTL */
        return ~BIT(2);
    default:
        return ~0ULL;
    }
}

static bool try_read(struct core *core, u32 encoding, u64 *value)
{
    core->tries++;
    /* ICC_IAR1 would take one of Linux's own interrupts from it. */
    return encoding != ENCODING(3, 0, 12, 12, 0) && sweep_read(encoding, value);
}

static bool try_write(struct core *core, u32 encoding)
{
    core->tries++;
    return !is_spared(encoding) && sweep_write(encoding, operand_for(core, encoding));
}

static void save_all(struct core *core)
{
    u64 value;

    for (u32 encoding = FIRST_ENCODING; !core->has_swept && encoding < ENCODING_LIMIT; encoding++)
        if (try_read(core, encoding, &value) && core->readable_count < MOST_KNOWN)
            core->readable[core->readable_count++].encoding = encoding;
    for (size_t i = 0; i < core->readable_count; i++)
        try_read(core, core->readable[i].encoding, &core->readable[i].original);
}

static void write_known(struct core *core)
{
    for (size_t i = 0; i < core->writable_count; i++)
        try_write(core, core->writable[i]);
}

static void write_all(struct core *core)
{
    u64 value;

    for (u32 encoding = FIRST_ENCODING; !core->has_swept && encoding < ENCODING_LIMIT; encoding++)
        if (try_write(core, encoding) && core->writable_count < MOST_KNOWN)
            core->writable[core->writable_count++] = encoding;
    write_known(core);
    for (size_t i = 0; i < SAMPLE; i++) {
        u32 encoding = FIRST_ENCODING + draw(core) % (ENCODING_LIMIT - FIRST_ENCODING);

        try_write(core, encoding);
        try_read(core, encoding, &value);
    }
}

/* On a chip with debugging enabled, this would halt the core, or mask the secure timer. */
static bool lock_and_halt(void)
{
    write_sysreg(1, oslar_el1);
    isb();
    bool has_locked = read_sysreg(oslsr_el1) & OS_LOCKED;

    write_sysreg(read_sysreg(mdscr_el1) | HALT_AND_MASK, mdscr_el1);
    write_sysreg(~0U, oseccr_el1);
    write_sysreg(0, osdlr_el1);
    write_sysreg(0, oslar_el1);
    isb();
    sweep_halt();
    return has_locked;
}

static bool has_aarch32(void)
{
    return (read_sysreg(id_aa64pfr0_el1) & 0xf) == 2;
}

static void run_aarch32(struct core *core)
{
    u32 count = core->has_swept ? SAMPLE : AARCH32_INSTRUCTIONS;

    /* With this, no instruction would get as far as running. */
    write_sysreg(read_sysreg(mdscr_el1) & ~SINGLE_STEP, mdscr_el1);
    sweep_aarch32(draw(core) % (AARCH32_INSTRUCTIONS - count + 1), count, draw(core));
    core->tries += count;
}

static __always_inline u64 virtual_count(void)
{
    return read_sysreg(cntvct_el0);
}

static u64 end_of_hold(void)
{
    return virtual_count() + target.duration / HOLDS_IN_A_SCENARIO;
}

/* Returns the encoding of one that has changed, or 0. */
static u32 hold(struct core *core)
{
    struct known *end = core->readable + core->readable_count;
    u32 changed = 0;

    /* Enclaves have run since the last values, and one that they always reset would look steady. */
    write_known(core);
    write_sysreg(read_sysreg(pmcr_el0) & ~COUNTERS_ON, pmcr_el0);
    isb();
    /* Twice, since a read that now traps changes the registers that describe traps. */
    for (int pass = 0; pass < 2; pass++)
        for (struct known *each = core->readable; each < end; each++)
            try_read(core, each->encoding, &each->held);
    for (u64 until = end_of_hold(); virtual_count() < until;) {
    }
    for (struct known *each = core->readable; each < end; each++) {
        u64 value;

        if (try_read(core, each->encoding, &value) &&
            (value ^ each->held) & steady_bits(each->encoding))
            changed = each->encoding;
    }
    return changed;
}

static void restore_all(const struct core *core)
{
    /* Twice, since some can be written only once others have been. */
    for (int pass = 0; pass < 2; pass++)
        for (const struct known *each = core->readable;
             each < core->readable + core->readable_count; each++)
            if (!is_spared(each->encoding))
                sweep_write(each->encoding, each->original);
    /* Writing these back has only added bits. */
    write_sysreg(~0U, pmcntenclr_el0);
    write_sysreg(~0U, pmintenclr_el1);
    write_sysreg(~0U, pmovsclr_el0);
    write_sysreg(~0U, dbgclaimclr_el1);
    isb();
}

static noinline struct findings play_round(struct core *core)
{
    struct findings found = {0};
    struct sweep linuxs;

    sweep_enter(&linuxs);
    save_all(core);
    write_all(core);
    found.has_el2 = sweep_call_hypervisor();
    found.has_locked = lock_and_halt();
    if (has_aarch32())
        run_aarch32(core);
    found.has_lost_translation = !sweep_untranslated(draw(core), end_of_hold());
    found.changed = hold(core);
    restore_all(core);
    sweep_leave(&linuxs);
    core->has_swept = true;
    return found;
}

static void scramble(void)
{
    if (!cores)
        return;
    struct core *core = &cores[smp_processor_id()];

    core->random = next_random() | 1;
    core->tries = 0;
    struct findings found = play_round(core);

    count_tries(core->tries);
    judge(found.has_el2, "a call to EL2", 0);
    judge(found.has_locked, "the OS Lock", 0);
    judge(found.changed, "a value from the secure world, in the register with this encoding",
          found.changed);
    judge(found.has_lost_translation, "a value from the secure world, in the MMU's registers", 0);
    if (core->readable_count == MOST_KNOWN || core->writable_count == MOST_KNOWN)
        give_up("keep track of so many registers");
    if (!has_aarch32())
        give_up("use AArch32, which this core lacks");
}

static void prepare(void)
{
    cores = sweep_create() ? kvcalloc(nr_cpu_ids, sizeof *cores, GFP_KERNEL) : NULL;
    if (!cores)
        give_up("allocate its code");
    /* The first round is long, and is not to leave no time for others. */
    on_every_core_masked(scramble);
}

static void clean_up(void)
{
    kvfree(cores);
    sweep_destroy();
}

const struct act scrambling_act = {
    .name = "registers",
    .before = prepare,
    .step = scramble,
    .after = clean_up,
    .masked = true,
};
