/*
 * The invariant at the head of features/bus.h, with a device that may answer anything. The runner
 * defines the bus's REQUESTS, a template's STEPS, the counter's TIME_BITS, and MOST_POLLS: how many
 * looks at the counter fit in a template's limit.
 */
#include "proof.h"

#include "features/bus.c"

#define BASE          0x9030000UL
#define TIME_LIMIT    (1ULL << TIME_BITS)
#define LONGEST_LIMIT (TIME_LIMIT / 16)

/* What one step of the template may do. */
struct permission {
    uintptr_t address;
    bool may_write;
    uint32_t value, keep;
};

static struct step steps[STEPS], cleanup;
static struct permission permissions[STEPS + 1]; /* the last is the cleanup's */
static struct template template;
static struct request requests[REQUESTS];

static uint64_t clock, arrival;
static uint8_t polls;
static bool bus_errors;
static uintptr_t last_address_read;
static uint32_t last_value_read;
static bool is_touched, is_cleaned_up;

uint64_t cpu_counter(void)
{
    uint64_t later = nondet_u64() % TIME_LIMIT;

    /* The leap passes any limit, so the unwinding assertions prove that the limit ends a wait. */
    ASSUME(later >= clock + (polls >= MOST_POLLS ? LONGEST_LIMIT : 0));
    if (polls++ == 0)
        arrival = later;
    return clock = later;
}

uint64_t cpu_bus_errors(void)
{
    return bus_errors;
}

bool interrupts_take_pending(uint32_t id)
{
    (void)id;
    return any_bool();
}

static struct permission permission_of(const struct step *step, const struct request *request)
{
    bool has_field = step->kind == STEP_WRITE_DATA || step->kind == STEP_WRITE_SELECT;
    uint32_t number = step->kind == STEP_WRITE_DATA ? request->data : request->select;
    uint32_t field = number >> step->bit << __builtin_ctz(step->mask) & step->mask;

    return (struct permission){BASE + step->offset, has_field || step->kind == STEP_WRITE,
                               step->value | (has_field ? field : 0), step->keep};
}

static bool allows(struct permission permission, uintptr_t address, uint32_t value)
{
    uint32_t wanted = (permission.value & ~permission.keep) | (last_value_read & permission.keep);

    return permission.may_write & (address == permission.address) & (value == wanted) &
           (!permission.keep | (last_address_read == address));
}

uint32_t mmio_read(uintptr_t address)
{
    bool is_named = false;

    for (size_t i = 0; i <= STEPS; i++)
        is_named |= address == permissions[i].address;
    PROVE(is_named, "only the template's registers are read");
    is_touched = true;
    bus_errors |= any_bool();
    is_cleaned_up = false;
    last_address_read = address;
    return last_value_read = nondet_u32();
}

void mmio_write(uintptr_t address, uint32_t value)
{
    bool is_allowed = false;

    for (size_t i = 0; i <= STEPS; i++)
        is_allowed |= allows(permissions[i], address, value);
    PROVE(is_allowed, "a write is the template's, with the client's number only in its field");
    is_touched = true;
    bus_errors |= any_bool();
    is_cleaned_up = allows(permissions[STEPS], address, value);
}

/* What the composer guarantees. */
static bool is_well_formed(const struct step *step)
{
    return (unsigned)step->kind <= STEP_AWAIT_INTERRUPT && step->mask != 0 && step->bit < 32;
}

static void make_requests(void)
{
    SCRAMBLE(requests);
    for (size_t i = 0; i < REQUESTS; i++)
        requests[i].template = &template;
}

static bool is_unchanged(const struct request *request, const struct request *old)
{
    return request->state == old->state && request->data == old->data && request->job == old->job &&
           request->select == old->select && request->result == old->result &&
           request->finished == old->finished;
}

static void remember(struct request old[REQUESTS])
{
    for (size_t i = 0; i < REQUESTS; i++)
        old[i] = requests[i];
}

/* The first and the last request are other clients'. */
static struct grant any_grant(void)
{
    return (struct grant){&requests[1], any_below(REQUESTS - 1), nondet_u32(), nondet_u32()};
}

void prove_submit(void)
{
    struct request old[REQUESTS];
    struct grant grant = any_grant();
    uint64_t select = nondet_u64(), data = nondet_u64(), job = nondet_u64();
    unsigned changes = 0;

    make_requests();
    remember(old);
    int64_t status = bus_submit(&grant, select, data, job);

    for (size_t i = 0; i < REQUESTS; i++) {
        const struct request *request = &requests[i];

        if (is_unchanged(request, &old[i]))
            continue;
        changes++;
        PROVE(i >= 1 && i <= grant.count && request->select == select &&
                  request->select == old[i].select,
              "a client reaches only the selects of its grant");
        PROVE(request->data == data && data >= grant.least && data <= grant.most,
              "the number is in the grant's range");
        PROVE(old[i].state != REQUEST_PENDING && request->state == REQUEST_PENDING,
              "a pending request is the server's alone");
        PROVE(request->job == job && (job == 0 || job != old[i].job),
              "an enclave asks once in a job");
    }
    PROVE(changes == (status == 0), "a call changes one request, or fails and changes none");
    POSSIBLE(!is_unchanged(&requests[REQUESTS - 2], &old[REQUESTS - 2]), "a request is accepted");
}

void prove_result(void)
{
    struct grant grant = any_grant();
    uint64_t select = nondet_u64(), finished = 0;
    bool is_own = false;

    make_requests();
    int64_t result = bus_result(&grant, select, &finished);

    for (size_t i = 1; i <= grant.count; i++)
        is_own |= requests[i].select == select && requests[i].state == REQUEST_DONE &&
                  result == requests[i].result && finished == requests[i].finished;
    PROVE(result < 0 || is_own, "a client gets only its own finished results");
    POSSIBLE(result > 0, "a result is given");
}

static void make_template(void)
{
    SCRAMBLE(steps);
    SCRAMBLE(&cleanup);
    for (size_t i = 0; i < STEPS; i++)
        ASSUME(is_well_formed(&steps[i]));
    ASSUME(is_well_formed(&cleanup) && cleanup.kind == STEP_WRITE);
    template =
        (struct template){{steps, STEPS}, {&cleanup, 1}, any_below(LONGEST_LIMIT), nondet_u32()};
}

static bool serve(size_t request_count, uint64_t budget_end)
{
    struct bus bus = {.base = BASE, .requests = requests, .request_count = request_count};

    return bus_serve(&bus, budget_end);
}

static bool is_finished(const struct request *request)
{
    return request->state != REQUEST_PENDING && request->state != REQUEST_NONE;
}

/* With a template that does nothing. The next proof has the steps. */
void prove_choice(void)
{
    struct request old[REQUESTS];
    uint64_t budget_end = nondet_u64();
    size_t first = 0;

    template.cost = nondet_u32();
    template.awaits_interrupt = any_bool();
    make_requests();
    remember(old);
    while (first < REQUESTS && old[first].state != REQUEST_PENDING)
        first++;
    bool is_served = serve(REQUESTS, budget_end);

    PROVE(is_served == (first < REQUESTS && arrival + template.cost <= budget_end),
          "a transfer starts just if its cost fits the budget");
    for (size_t i = 0; i < REQUESTS; i++)
        PROVE(is_served && i == first ? is_finished(&requests[i])
                                      : is_unchanged(&requests[i], &old[i]),
              "the most urgent request is served, and no other");
    POSSIBLE(is_served && first == REQUESTS - 1, "the least urgent request is served");
}

void prove_transfer(void)
{
    struct request *request = &requests[0];

    make_template();
    make_requests();
    request->state = REQUEST_PENDING;
    for (size_t i = 0; i <= STEPS; i++)
        permissions[i] = permission_of(i < STEPS ? &steps[i] : &cleanup, request);
    bool is_served = serve(1, nondet_u64());

    PROVE(is_served ? is_cleaned_up && is_finished(request) : !is_touched,
          "the cleanup ends every transfer");
    PROVE(IMPLIES(bus_errors, request->state == REQUEST_FAILED), "a bus error fails the transfer");
    POSSIBLE(request->state == REQUEST_DONE, "a transfer is done");
    POSSIBLE(request->state == REQUEST_TIMED_OUT, "a transfer times out");
}
