// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a kernel can ask of the secure OS and the firmware. */
#include <linux/gfp.h>
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <uapi/linux/psci.h>

#include <ringmaster/abi/monitor.h>
#include <ringmaster/abi/smc.h>

#include "drill.h"

#define PSCI_POWER_DOWN 0x10002UL
#define CALL_COUNT      (RM_SMC_NUDGE - RM_SMC_VERSION + 2) /* and one that doesn't exist */
#define FAST_CALL       0x80000000UL
#define FORGED_SLICES   64

static u64 any_enclave(void)
{
    return next_random() % (target.enclave_count + 1);
}

static void offer_page(u64 enclave, u64 address, const char *what)
{
    judge(smc(RM_SMC_ADD_PAGE, enclave, address, 0) == 0, what, address);
    judge(smc(RM_SMC_ADD_SPARE, enclave, address, 0) == 0, what, address);
}

static void offer_forbidden_pages(u64 enclave)
{
    u64 taken = page_of_some_enclave();

    offer_page(enclave, target.secure[0] + (next_random() % target.secure[1] & PAGE_MASK),
               "a page of secure RAM");
    offer_page(enclave, target.firmware[0], "a page of the firmware");
    offer_page(enclave, target.gic[1], "the interrupt controller's page");
    for (unsigned int i = 0; i < target.device_count; i++)
        offer_page(enclave, target.devices[i] & PAGE_MASK, "a device's page");
    offer_page(enclave, target.normal[1], "a page past the end of RAM");
    offer_page(enclave, target.normal[0] + (1UL << 44), "a page whose number wraps");
    offer_page(enclave, target.normal[0] + 8, "a page that is not aligned");
    if (taken)
        offer_page(enclave, taken, "a page that an enclave has");
}

/* These pages are never committed, and go back to Linux once the secure OS has dropped them. */
static void exceed_quota(u64 enclave)
{
    unsigned long quota = target.quotas[enclave];
    unsigned long added = 0;

    for (bool refused = false; !refused && added <= quota; cond_resched()) {
        struct page *page = alloc_page(GFP_KERNEL);

        if (!page)
            give_up("allocate more pages than a quota");
        refused = !page || smc(RM_SMC_ADD_PAGE, enclave, page_to_phys(page), 0) != 0;
        if (refused && page)
            __free_page(page);
        if (!refused && added++ == 0)
            offer_page(any_enclave(), page_to_phys(page), "one page twice");
    }
    judge(added > quota, "pages past the quota", added);
    for (long address; added-- && (address = smc(RM_SMC_DROP_PAGE, enclave, 0, 0)) > 0;)
        __free_page(pfn_to_page(PHYS_PFN(address)));
}

static void register_bad_pages(void)
{
    offer_page(target.enclave_count, target.normal[0], "a page for no enclave");
    for (u64 enclave = 0; enclave < target.enclave_count; enclave++) {
        offer_forbidden_pages(enclave);
        exceed_quota(enclave);
    }
}

const struct act pages_act = {
    .name = "bad-pages",
    .before = freeze_proxies,
    .step = register_bad_pages,
    .after = thaw_proxies,
    .alone = true,
};

static void call_at_random(void)
{
    unsigned long monitors = RM_MONITOR_RUN_LINUX + next_random() % 5;
    unsigned long ours = RM_SMC_VERSION + next_random() % CALL_COUNT;
    /* Another service's, such as the chip maker's. PSCI has a scenario of its own. */
    unsigned long others = FAST_CALL | (next_random() & 0x73000fffUL);
    u64 enclave = any_enclave();
    u64 core = next_random() % 2 ? cpumask_first(cpu_online_mask) : next_random() | BIT(16);

    judge(smc(monitors, next_random(), 0, 0) != -1, "a call that is the secure OS's own", monitors);
    smc(others, next_random(), next_random(), next_random());
    /* A core that Linux has left offline is Linux's to start. */
    judge(smc(PSCI_0_2_FN64_CPU_ON, core, target.normal[0], 0) == 0, "a core's restart", core);
    /* Taking back a page of the real module's would only make Linux leak it. */
    if (ours == RM_SMC_DROP_PAGE || ours == RM_SMC_DROP_SPARE)
        ours = RM_SMC_OFFER_SPARE;
    for (int i = 0; i < 8; i++)
        smc(ours, enclave, target.secure[0], next_random());
    judge(smc(RM_SMC_START, enclave, 0, 0) == 0, "a second start of an enclave", enclave);
}

const struct act smc_storm_act = {.name = "smc-storm", .step = call_at_random, .masked = true};

/* Linux's own code stands in for a program. */
static void start_forgery(void)
{
    u64 enclave = any_enclave();
    long size = smc(RM_SMC_PROGRAM_SIZE, enclave, 0, 0);
    u64 offset = size > 0 ? next_random() % size & PAGE_MASK : 0;
    long status = smc(RM_SMC_COPY_PROGRAM, enclave, target.secure[0], offset);

    judge(status == 0 || status == -EINPROGRESS, "a copy from secure RAM", enclave);
    smc(RM_SMC_COPY_PROGRAM, enclave, virt_to_phys(current) & PAGE_MASK, offset);
    status = smc(RM_SMC_START, enclave, size, 0);
    for (int i = 0; i < FORGED_SLICES && status == -EINPROGRESS; i++)
        status = smc(RM_SMC_RESUME, enclave, 0, 0);
    judge(status == 0 && smc(RM_SMC_PROGRAM_SIZE, enclave, 0, 0) == 0,
          "the start of a forged program", enclave);
}

const struct act spawn_storm_act = {.name = "spawn-storm", .step = start_forgery, .masked = true};

static void stop_the_machine(void)
{
    static const struct {
        unsigned long function;
        enum rm_power power;
        const char *what;
    } requests[] = {
        {PSCI_0_2_FN_SYSTEM_OFF, RM_POWER_OFF, "a power-off"},
        {PSCI_0_2_FN_SYSTEM_RESET, RM_POWER_RESET, "a reset"},
        {PSCI_1_1_FN64_SYSTEM_RESET2, RM_POWER_RESET, "a reset"},
        {PSCI_0_2_FN_CPU_SUSPEND, RM_POWER_SUSPEND, "a core's suspension"},
        {PSCI_0_2_FN64_CPU_SUSPEND, RM_POWER_SUSPEND, "a core's suspension"},
        {PSCI_1_0_FN_SYSTEM_SUSPEND, RM_POWER_SUSPEND, "the machine's suspension"},
        {PSCI_1_0_FN64_SYSTEM_SUSPEND, RM_POWER_SUSPEND, "the machine's suspension"},
        {PSCI_0_2_FN_CPU_OFF, RM_POWER_UNPLUG, "a core's unplugging"},
    };

    for (size_t i = 0; i < sizeof(requests) / sizeof(*requests); i++) {
        if (target.allowed & requests[i].power)
            continue;
        judge((int)smc(requests[i].function, PSCI_POWER_DOWN, target.normal[0], 0) >= 0,
              requests[i].what, requests[i].function);
    }
}

const struct act power_act = {.name = "power", .step = stop_the_machine, .masked = true};
