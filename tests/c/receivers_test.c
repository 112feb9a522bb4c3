/* The kernel's buffer and its driver, on a PL011 whose FIFO fills with time. */
#include <string.h>

#include <ringmaster/abi/errors.h>
#include <ringmaster/abi/uart.h>

#include "check.h"
#include "kernel/kernel.h"

extern const struct driver pl011_driver;

#define FIFO        32
#define BYTE_TICKS  100UL
#define POLL_TICKS  ((FIFO - 1) * BYTE_TICKS / 2)
#define BUFFER_SIZE 1000

static struct uart {
    uint32_t words[FIFO], first, count, status;
    uint64_t sent, received, now;
    unsigned reports;
    bool is_unreachable;
    uint64_t bus_errors;
    uint32_t written[16];
    bool is_busy;
} uart;

static uint8_t buffer[BUFFER_SIZE];
static struct receiver receiver;
static struct line line;
static struct task task;
static struct enclave owner, stranger;
static struct device port = {
    .driver = &pl011_driver,
    .owner = &owner,
    .wakes_owner = true,
    .line = &line,
    .receiver = &receiver,
};
static const struct core core = {.first_polled = &port};
const struct system system_config = {.devices = &port, .device_count = 1};

uint64_t fake_bus_errors(void)
{
    return uart.bus_errors;
}

uint32_t mmio_read(uintptr_t address)
{
    if (uart.is_unreachable) {
        uart.bus_errors++;
        return 'j'; /* junk, which says that there is input */
    }
    if (address == 0x18)
        return (uart.count ? 0 : 1U << 4) | (uart.is_busy ? 1U << 3 : 0);
    if (address == 0x04)
        return uart.status;
    CHECK(address == 0 && uart.count);
    uart.count--;
    return uart.words[uart.first++ % FIFO];
}

void mmio_write(uintptr_t address, uint32_t value)
{
    CHECK(address == 0x04 ? value == 0 : address >= 0x24 && address <= 0x38);
    if (address == 0x04)
        uart.status = 0;
    uart.written[address / 4] = value;
}

void report_line_error(const struct device *device)
{
    uart.reports += device == &port;
}

static void arrive(uint32_t word)
{
    if (uart.count == FIFO)
        uart.status |= 1U << 3;
    else
        uart.words[(uart.first + uart.count++) % FIFO] = word;
}

static void start(void)
{
    uart = (struct uart){0};
    line = (struct line){0};
    receiver = (struct receiver){
        .buffer = buffer, .size = BUFFER_SIZE, .fifo = FIFO, .period = POLL_TICKS};
    owner = (struct enclave){.task = &task, .first_device = &port};
}

/* The line is never idle. Each poll is late by up to `lateness`. */
static void pass_polls(unsigned count, uint32_t lateness)
{
    while (count--) {
        uart.now = receiver.next_poll + (random_below(2) ? lateness : random_below(lateness + 1));
        while (uart.sent < uart.now / BYTE_TICKS)
            arrive(uart.sent++ % 251);
        CHECK(receivers_poll(&core, uart.now) > uart.now);
    }
}

static int64_t read_chunk(uint64_t size)
{
    owner.context.x[0] = 0;
    owner.context.x[1] = size;
    return devices_transfer(&owner);
}

/* Returns how many bytes were not the next that was sent. */
static unsigned read_all(void)
{
    unsigned wrong = 0;

    for (int64_t count; (count = read_chunk(1 + random_below(RM_DEVICE_CHUNK))) > 0;)
        for (int64_t i = 0; i < count; i++)
            wrong += ((uint8_t *)&owner.context.x[1])[i] != uart.received++ % 251;
    return wrong;
}

static int64_t errors_of(struct enclave *enclave)
{
    enclave->context.x[0] = 0;
    return devices_take_errors(enclave);
}

static void test_nothing_is_lost_within_the_bounds(void)
{
    start();
    for (int job = 0; job < 2000; job++) {
        pass_polls(1 + random_below(BUFFER_SIZE / FIFO), POLL_TICKS);
        CHECK_EQUAL(read_all(), 0);
    }
    CHECK_EQUAL(uart.received, uart.sent);
    CHECK_EQUAL(errors_of(&owner), 0);
    CHECK_EQUAL(uart.reports, 0);
}

static void test_a_late_poll_or_a_full_buffer_is_an_overrun(void)
{
    start();
    pass_polls(20, 2 * POLL_TICKS);
    CHECK_EQUAL(errors_of(&owner), RM_LINE_OVERRUN);

    start();
    pass_polls(100, 0);
    CHECK_EQUAL(errors_of(&stranger), -RM_EBADF);
    CHECK_EQUAL(errors_of(&owner), RM_LINE_OVERRUN);
    CHECK_EQUAL(errors_of(&owner), 0);
    CHECK(uart.reports > 0);
    CHECK_EQUAL(read_all(), 0);
    CHECK_EQUAL(uart.received, BUFFER_SIZE + FIFO);
}

static void test_a_damaged_byte_is_reported_and_is_no_data(void)
{
    const unsigned kinds[] = {RM_LINE_FRAMING, RM_LINE_PARITY, RM_LINE_BREAK};

    for (unsigned bit = 0; bit < 3; bit++) {
        start();
        arrive('a');
        arrive(0x100U << bit | 'x');
        arrive('b');
        CHECK_EQUAL(read_chunk(RM_DEVICE_CHUNK), 2);
        CHECK(memcmp(&owner.context.x[1], "ab", 2) == 0);
        CHECK_EQUAL(errors_of(&owner), kinds[bit]);
        CHECK_EQUAL(uart.reports, 1);
    }
}

static bool mask(struct task *listener, bool on)
{
    CHECK(listener == &task && !on);
    return false;
}

static void test_a_poll_wakes_an_owner_that_listens(void)
{
    struct task *ranked[1];
    uint64_t due[2];
    struct run_queue queue = {.tasks = &task, .count = 1, .ranks = 1, .ranked = ranked, .due = due};

    start();
    task = (struct task){
        .listen = mask, .listening = true, .state = TASK_BLOCKED, .wake = SCHED_NEVER};
    sched_start(&queue, 0);
    receivers_poll(&core, 0);
    CHECK(due[1] == SCHED_NEVER && !devices_have_input(&owner));
    arrive('a');
    receivers_poll(&core, POLL_TICKS);
    CHECK(due[1] == POLL_TICKS && devices_have_input(&owner));
    task = (struct task){0};
}

static void test_a_bus_error_fails_only_the_access_that_it_came_from(void)
{
    start();
    uart.bus_errors = 5; /* Linux's, which came late */
    arrive('a');
    CHECK_EQUAL(read_chunk(1), 1);

    uart.is_unreachable = true;
    receivers_poll(&core, 0);
    CHECK(!devices_have_input(&owner));
    CHECK_EQUAL(read_chunk(1), -RM_EIO);
    CHECK_EQUAL(errors_of(&owner), RM_LINE_BUS_ERROR);
}

static int64_t set_line(struct enclave *enclave, uint64_t rate, uint64_t format)
{
    memcpy(enclave->context.x, (uint64_t[]){0, rate, format}, 3 * sizeof(uint64_t));
    return devices_control_line(enclave);
}

static void start_line(uint32_t bit_rate, bool has_flow_control)
{
    start();
    port.clock_hz = bit_rate ? 48000000 : 0;
    port.bit_rate = bit_rate;
    port.has_flow_control = has_flow_control;
    port.receiver = has_flow_control ? NULL : &receiver;
    pl011_driver.init(&port);
}

/* The registers are the two divisors, the line's control and the UART's. */
#define CHECK_REGISTERS(...)                                                                       \
    CHECK(memcmp(&uart.written[0x24 / 4], (uint32_t[]){__VA_ARGS__}, 4 * sizeof(uint32_t)) == 0)

static void test_the_owner_can_make_a_polled_line_slower_but_not_faster(void)
{
    const unsigned even = RM_FORMAT_PARITY | RM_FORMAT_EVEN, seven_bits = RM_FORMAT_ONE_BIT_FEWER;

    start_line(115200, false);
    CHECK_EQUAL(set_line(&owner, 115200, seven_bits | even), 0);
    CHECK_REGISTERS(26, 3, 0x56, 0x301);
    CHECK_EQUAL(set_line(&owner, 9600, even | RM_FORMAT_TWO_STOP_BITS), 0);
    CHECK_REGISTERS(312, 32, 0x7e, 0x301);

    CHECK_EQUAL(set_line(&stranger, 1200, 0), -RM_EBADF);
    CHECK_EQUAL(set_line(&owner, 115201, 0), -RM_EDQUOT);
    CHECK_EQUAL(set_line(&owner, 115200, seven_bits), -RM_EDQUOT);
    CHECK_EQUAL(set_line(&owner, 45, 0), -RM_ERANGE);
    CHECK_EQUAL(set_line(&owner, 9600, RM_FORMAT_CTS), -RM_EPERM);
    CHECK_EQUAL(set_line(&owner, 1UL << 63 | 9600, 0), -RM_EINVAL);
    CHECK_EQUAL(set_line(&owner, 9600, 0x100), -RM_EINVAL);
    CHECK_REGISTERS(312, 32, 0x7e, 0x301);

    uart.is_busy = true;
    CHECK_EQUAL(set_line(&owner, 0, 0), 1);
    CHECK(owner.context.x[1] == 9600 && owner.context.x[2] == (even | RM_FORMAT_TWO_STOP_BITS));
}

static void test_flow_control_allows_any_speed_and_an_unknown_clock_none(void)
{
    start_line(115200, true);
    CHECK_EQUAL(set_line(&owner, 3000000, RM_FORMAT_CTS), 0);
    CHECK_REGISTERS(1, 0, 0x70, 0xc301);
    CHECK_EQUAL(set_line(&owner, 4000000, 0), -RM_ERANGE);
    CHECK_EQUAL(set_line(&owner, 9600, 0), 0);
    CHECK_REGISTERS(312, 32, 0x70, 0x4301);

    start_line(0, false);
    CHECK_EQUAL(set_line(&owner, 9600, 0), -RM_ENOSYS);
    CHECK_EQUAL(set_line(&owner, 115200, RM_FORMAT_PARITY), 0);
    CHECK_REGISTERS(0, 0, 0x72, 0x301);
}

int main(void)
{
    test_nothing_is_lost_within_the_bounds();
    test_a_late_poll_or_a_full_buffer_is_an_overrun();
    test_a_damaged_byte_is_reported_and_is_no_data();
    test_a_poll_wakes_an_owner_that_listens();
    test_a_bus_error_fails_only_the_access_that_it_came_from();
    test_the_owner_can_make_a_polled_line_slower_but_not_faster();
    test_flow_control_allows_any_speed_and_an_unknown_clock_none();
    return 0;
}
