/*
 * Reads and sets the pins of a PL061, through the kernel's driver on gpio1 and through its own on
 * gpio0. It prints the nanoseconds that a batch of each takes.
 */
#include <ringmaster.h>

#define ALL_PINS        0x3fc
#define FREE_PINS       0x3f0
#define DIRECTION       0x400
#define INTERRUPT_CLEAR 0x41c

#define BATCH   100
#define BATCHES 200

static int kernels, own;
static volatile uint32_t *registers;
static volatile uint32_t levels;

static void read_by_kernel(void)
{
    uint8_t byte;

    rm_device_read(kernels, &byte, 1);
    levels = byte;
}

static void write_by_kernel(void)
{
    rm_device_write(kernels, (uint8_t[]){0xfc, (uint8_t)levels}, 2);
}

/* These four make the accesses that the kernel's driver makes. */
static void read_mapped(void)
{
    registers[INTERRUPT_CLEAR / 4] = 0xff;
    levels = registers[ALL_PINS / 4];
}

static void write_mapped(void)
{
    registers[DIRECTION / 4] = (registers[DIRECTION / 4] & 3) | 0xfc;
    registers[FREE_PINS / 4] = levels;
}

static void read_checked(void)
{
    struct rm_register_access both[] = {{INTERRUPT_CLEAR | RM_REGISTER_WRITE, 0xff}, {ALL_PINS, 0}};

    rm_register_batch(own, both, 2);
    levels = both[1].value;
}

static void write_checked(void)
{
    struct rm_register_access both[] = {{DIRECTION | RM_REGISTER_WRITE, 0xfc},
                                        {FREE_PINS | RM_REGISTER_WRITE, levels & 0xfc}};

    rm_register_batch(own, both, 2);
}

/* The least, since some batches are cut into by the end of a job. */
static uint64_t time_of(void (*operation)(void))
{
    uint64_t least = UINT64_MAX;

    for (int batch = 0; batch < BATCHES; batch++) {
        uint64_t start = rm_now_ns();

        for (int i = 0; i < BATCH; i++)
            operation();
        uint64_t time = rm_now_ns() - start;

        least = time < least ? time : least;
    }
    return least;
}

int main(void)
{
    kernels = rm_device_open("gpio1");
    own = rm_device_open("gpio0");
    registers = rm_device_map("gpio0");
    if (kernels < 0 || rm_register_write(own, DIRECTION, 0xfc) < 0)
        return 1;
    rm_printf("read %lu %lu\n", time_of(registers ? read_mapped : read_checked),
              time_of(read_by_kernel));
    rm_printf("write %lu %lu\n", time_of(registers ? write_mapped : write_checked),
              time_of(write_by_kernel));
    return 0;
}
