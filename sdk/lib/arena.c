#include <ringmaster/arena.h>

#include "dispatch.h"
#include "exclusion.h"
#include "pins.h"
#include "pool.h"

/* In a Linux process, AddressSanitizer is told which bytes have been pushed. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, size)   ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) ((void)0)
#endif

#define ALIGNED(size) (((size) + RM_ARENA_ALIGNMENT - 1) & ~(size_t)(RM_ARENA_ALIGNMENT - 1))

_Static_assert(RM_MAX_ARENAS == 32, "a set of arenas has a bit for each");

static struct arena {
    uint8_t *memory;
    uint32_t size, top;
    int handle; /* 0 once it is closed */
    unsigned pin_count;
} arenas[RM_MAX_ARENAS];
static uint32_t in_use;
static unsigned serial;
static struct rm_pins *holders;

static uint32_t bit_of(const struct arena *arena)
{
    return 1U << (arena - arenas);
}

static struct arena *first_of(uint32_t set)
{
    return &arenas[__builtin_ctz(set)];
}

static struct arena *find(int handle)
{
    struct arena *arena = &arenas[(unsigned)handle % RM_MAX_ARENAS];

    return handle > 0 && arena->handle == handle ? arena : NULL;
}

static int try_to_open(size_t size)
{
    void *memory;
    int status = ~in_use ? rm_pool_alloc(size, &memory) : -RM_EMFILE;

    if (status < 0)
        return status;
    struct arena *arena = first_of(~in_use);

    serial = serial % (INT32_MAX / RM_MAX_ARENAS) + 1;
    *arena = (struct arena){
        .memory = memory,
        .size = (uint32_t)ALIGNED(size),
        .handle = (int)(serial * RM_MAX_ARENAS) + (int)(arena - arenas),
    };
    in_use |= bit_of(arena);
    ASAN_POISON_MEMORY_REGION(arena->memory, arena->size);
    return arena->handle;
}

int rm_arena_open(size_t size)
{
    RM_EXCLUSIVE;
    if (size == 0)
        return -RM_EINVAL;
    int handle = try_to_open(size);

    /* A completion may bring memory, or free some. */
    return handle < 0 && rm_dispatch_collect() ? try_to_open(size) : handle;
}

void *rm_arena_push(int handle, size_t size)
{
    RM_EXCLUSIVE;
    struct arena *arena = find(handle);

    if (!arena || size > arena->size - arena->top)
        return NULL;
    uint8_t *memory = arena->memory + arena->top;

    arena->top += (uint32_t)ALIGNED(size);
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

static bool is_pinned_above(const struct arena *arena, uint32_t offset)
{
    for (const struct rm_pins *pins = holders; pins && arena->pin_count; pins = pins->next)
        if ((pins->arenas & bit_of(arena)) && pins->end > (uintptr_t)arena->memory + offset)
            return true;
    return false;
}

int rm_arena_pop(int handle, size_t size)
{
    RM_EXCLUSIVE;
    struct arena *arena = find(handle);

    if (!arena)
        return -RM_EBADF;
    if (size > arena->top)
        return -RM_EINVAL;
    uint32_t top = arena->top - (uint32_t)ALIGNED(size);

    if (size && is_pinned_above(arena, top))
        return -RM_EBUSY;
    ASAN_POISON_MEMORY_REGION(arena->memory + top, arena->top - top);
    arena->top = top;
    return 0;
}

static void free_if_unused(const struct arena *arena)
{
    if (arena->handle || arena->pin_count)
        return;
    ASAN_UNPOISON_MEMORY_REGION(arena->memory, arena->size);
    rm_pool_free(arena->memory, arena->size);
    in_use &= ~bit_of(arena);
}

int rm_arena_close(int handle)
{
    RM_EXCLUSIVE;
    struct arena *arena = find(handle);

    if (!arena)
        return -RM_EBADF;
    arena->handle = 0;
    free_if_unused(arena);
    return 0;
}

static struct arena *holding(const void *buffer)
{
    for (uint32_t rest = in_use; rest; rest &= rest - 1)
        if ((uintptr_t)buffer - (uintptr_t)first_of(rest)->memory < first_of(rest)->size)
            return first_of(rest);
    return NULL;
}

bool rm_needs_pin(const void *buffer)
{
    return rm_pool_includes(buffer);
}

int rm_pin(struct rm_pins *pins, const void *buffer, size_t size)
{
    struct arena *arena = holding(buffer);
    uintptr_t end = (uintptr_t)buffer + size;

    if (!arena)
        return rm_pool_includes(buffer) ? -RM_EFAULT : 0;
    if (end > (uintptr_t)arena->memory + arena->top)
        return -RM_EFAULT;
    if (!pins->arenas) {
        *pins = (struct rm_pins){.next = holders, .back = &holders};
        if (holders)
            holders->back = &pins->next;
        holders = pins;
    }
    arena->pin_count += !(pins->arenas & bit_of(arena));
    pins->arenas |= bit_of(arena);
    if (end > pins->end)
        pins->end = end;
    return 0;
}

void rm_unpin(struct rm_pins *pins)
{
    if (!pins->arenas)
        return;
    *pins->back = pins->next;
    if (pins->next)
        pins->next->back = pins->back;
    for (; pins->arenas; pins->arenas &= pins->arenas - 1) {
        first_of(pins->arenas)->pin_count--;
        free_if_unused(first_of(pins->arenas));
    }
}
