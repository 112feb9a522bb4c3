/* Drives the device that it is named after, with no driver in the kernel. */
#include <ringmaster/bus.h>
#include <ringmaster/region.h>

#include "../common.h"

enum {
    SECONDS,
    ALARM,
    ENABLE = 4,
    RAISED,
    CLEAR = 7
};

static unsigned events_in(uint64_t duration)
{
    unsigned events = 0;

    for (uint64_t end = rm_now_ns() + duration; rm_now_ns() < end;)
        events += rm_wait_event(end) == RM_EVENT_INPUT;
    return events;
}

/* It behaves, and then lets the interrupt storm and faults. In its next life it hangs. */
static void drive_rtc(void)
{
    volatile uint32_t *rtc = rm_device_map("rtc");
    uint32_t by_call = 0;
    char byte;

    if (rm_restarts()) {
        say("restarted: event=%d raised=%u\n", rm_wait_event(RM_NEVER), rtc[RAISED]);
        while (rm_print_flush())
            rm_wait_period();
        for (;;) {
        }
    }
    uint32_t due = rtc[ALARM] = rtc[SECONDS] + 2;

    rtc[ENABLE] = 1;
    int event = rm_wait_event(RM_NEVER), late = (int)(rtc[SECONDS] - due);

    rtc[CLEAR] = 1;
    rm_register_read(rm_device_open("rtc"), ALARM * 4, &by_call);
    say("alarm: event=%d late=%d by_call=%d others=%d bytes=%d\n", event, late, by_call == due,
        rm_device_map("gpio0") || rm_device_map("uart1"),
        rm_device_read(rm_device_open("rtc"), &byte, 1));
    unsigned quiet = events_in(100 * MS);

    rtc[ALARM] = rtc[SECONDS];
    say("storm: quiet=%u events=%u\n", quiet, events_in(100 * MS));
    rtc[RM_PAGE_SIZE / sizeof *rtc] = 0; /* beyond */
}

static void drive_gpio0(void)
{
    int gpio = rm_device_open("gpio0"), strangers = 0;
    uint32_t first = 0, second = 0, unused;
    struct rm_register_access good[] = {{0x3f8 | RM_REGISTER_WRITE, 0x02}, {0x3fc, 0}};
    struct rm_register_access bad[] = {{0x3fc | RM_REGISTER_WRITE, 0x0f}, {0x404, 0}};

    /* Bits 9 to 2 of an offset choose the pins that it reaches. */
    rm_register_write(gpio, 0x400, 0xff);
    rm_register_write(gpio, 0x3c0, 0xa0);
    rm_register_write(gpio, 0x3fc, 0x05);
    rm_register_read(gpio, 0x3fc, &first);
    rm_register_batch(gpio, good, 2);
    int batch = rm_register_batch(gpio, bad, 2);

    rm_register_read(gpio, 0x3fc, &second);
    for (int handle = -1; handle < 8; handle++)
        strangers += handle != gpio && rm_register_read(handle, 0, &unused) != -RM_EBADF;
    say("checked: mapped=%d kept=%u zeroed=%u strangers=%d\n", !!rm_device_map("gpio0"), first,
        second == good[1].value ? second : 0, strangers);
    say("refused: bit=%d unlisted=%d unaligned=%d far=%d read_only=%d batch=%d\n",
        rm_register_write(gpio, 0x3fc, 0x10), rm_register_read(gpio, 0x404, &unused),
        rm_register_read(gpio, 0x3fd, &unused), rm_register_read(gpio, 0x10003fc, &unused),
        rm_register_write(gpio, 0xfe0, 0), batch);
}

struct request {
    uint32_t control, length;
    uint64_t address;
    char text[8];
};

/* QEMU's firmware configuration device copies its signature to memory. Its words are big-endian. */
static const char *signature_in(volatile struct request *request, uint64_t address)
{
    volatile uint64_t *registers = rm_device_map("config");

    request->control = __builtin_bswap32(0x0a);
    request->length = __builtin_bswap32(4);
    request->address = __builtin_bswap64(address + offsetof(struct request, text));
    request->text[4] = '\0';
    registers[2] = __builtin_bswap64(address);
    return (const char *)request->text;
}

static void drive_config(void)
{
    struct request *shared = (struct request *)share(RM_PAGE_SIZE).memory + 1;

    say("by DMA: %s in a region and %s in shared memory\n",
        signature_in(rm_region_map("buffer", NULL), rm_region_dma_address("buffer")),
        signature_in(shared, rm_shared_dma_address(shared)));
    say("no address: region=%lu private=%lu unshared=%lu\n", rm_region_dma_address("frames"),
        rm_shared_dma_address(&shared), rm_shared_dma_address((char *)shared + RM_PAGE_SIZE));
}

static int transfer(uint32_t level)
{
    int wait = rm_bus_open("pins/wait");
    struct rm_bus_result result = {0};

    rm_bus_submit(wait, 0, level);
    rm_wait_period();
    int status = rm_bus_result(wait, 0, &result);

    return status < 0 ? status : (int)result.value;
}

int main(int argc, char **argv)
{
    (void)argc;
    if (strcmp(argv[0], "rtc") == 0) {
        drive_rtc();
    } else if (strcmp(argv[0], "gpio0") == 0) {
        drive_gpio0();
    } else if (strcmp(argv[0], "config") == 0) {
        drive_config();
    } else {
        int raised = transfer(1), silent = transfer(0);

        say("bus: raised=%d silent=%d again=%d\n", raised, silent, transfer(1));
    }
    return 0;
}
