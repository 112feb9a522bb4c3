/* From TF-A's hand-over to each core's loop. All memory is given out here, on the first core. */
#include "arch/aarch64/monitor.h"
#include "features/attestation.h"
#include "kernel/console.h"
#include "kernel/kernel.h"

/* From the linker script. */
extern const uint8_t kernel_text[], kernel_rodata[], kernel_data[], secure_ram_end[];

/* Called from entry.S. */
void boot_map_kernel(void);
_Noreturn void boot_core(uint64_t index);

static void map_kernel_range(const uint8_t *start, const uint8_t *end, enum mapping kind)
{
    uint64_t base = (uintptr_t)start;

    mmu_add_window(&kernel_space, &(struct window){base, base, (uint64_t)(end - start), kind});
}

void boot_map_kernel(void)
{
    mmu_create(&kernel_space, 0);
    map_kernel_range(kernel_text, kernel_rodata, MAP_KERNEL_CODE);
    /* Enclaves' code lies in here, so no mapping of it is writable. */
    map_kernel_range(kernel_rodata, kernel_data, MAP_KERNEL_READ);
    map_kernel_range(kernel_data, secure_ram_end, MAP_KERNEL_WRITE);
    for (size_t i = 0; i < system_config.window_count; i++)
        mmu_add_window(&kernel_space, &system_config.windows[i]);
    if (WITH_RESTART)
        mmu_reserve(&kernel_space, RESTART_WINDOW, RM_PAGE_SIZE);
}

static void set_up_devices(const struct system *system)
{
    for (size_t i = 0; i < system->pin_setup_count; i++) {
        const struct register_write *write = &system->pin_setup[i];

        mmio_write(write->address, (mmio_read(write->address) & ~write->mask) | write->value);
    }
    for (size_t i = 0; i < system->device_count; i++) {
        mmio_change_device();
        if (system->devices[i].driver)
            system->devices[i].driver->init(&system->devices[i]);
    }
    for (size_t i = 0; WITH_BUS && i < system->bus_count; i++) {
        mmio_change_device();
        bus_set_up(&system->buses[i]);
    }
}

static void tell_dispatcher_of_linux(const struct system *system)
{
    struct normal_ram *ram = system->normal_ram;
    uint64_t present = monitor_call(RM_MONITOR_ALLOW, system->linux_may, ram->ranges[0].base,
                                    ram->ranges[0].pages * RM_PAGE_SIZE, NULL);

    ram->count = earlier(ram->count, present);
}

static void boot_system(const struct system *system)
{
    if (WITH_ATTESTATION)
        attestation_measure_system();
    set_up_devices(system);
    if (READ_SYSREG(cntfrq_el0) != system->timer_hz)
        panic("the counter runs at %lu Hz, but the board file says %lu Hz", READ_SYSREG(cntfrq_el0),
              system->timer_hz);
    if (WITH_SMMU)
        smmu_confine(&system->smmu);
    console_announce("Ringmaster starts %s", system->name);
    for (size_t i = 0; i < system->enclave_count; i++) {
        struct enclave *enclave = &system->enclaves[i];
        const char *refusal = enclave_create(enclave);

        if (refusal)
            panic("%s cannot be loaded: %s", enclave->name, refusal);
    }
    pages_seal();
    cpu_publish_code_and_tables();
    interrupts_claim_devices();
    random_init();
    if (WITH_VAULT)
        vault_open();
    tell_dispatcher_of_linux(system);
    if (WITH_SUPERVISION)
        supervision_start();
    /* Every core starts now, so that none of its enclaves depends on Linux to start it. */
    for (size_t i = 1; i < system->core_count; i++)
        if ((int)monitor_call(RM_MONITOR_START_CORE, system->cores[i].mpidr, 0, 0, NULL) != 0)
            panic("core %zu does not start", i);
}

void boot_core(uint64_t index)
{
    const struct system *system = &system_config;

    if (index == 0)
        boot_system(system);
    interrupts_start_core(&system->cores[index]);
    atomic_store(&system->cores[index].is_ready, true);
    /* Until a core has made its timer secure, Linux could disable it from another. */
    for (size_t i = 0; index == 0 && i < system->core_count; i++)
        while (!atomic_load(&system->cores[i].is_ready))
            cpu_relax();
    core_run(&system->cores[index]);
}
