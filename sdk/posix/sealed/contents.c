/* A block in the cache has all those above it there too, so its link is always at hand. */
#include "store.h"

/* Enough for the ways to two blocks of the largest files. */
#define CACHED_BLOCKS (2UL * (MOST_LEVELS + 1))

/* In Linux, each run of data blocks comes after a slot for each level that may start there. */
#define SLOTS_PER_RUN (MOST_LEVELS + LINKS_PER_BLOCK)

static struct node {
    union {
        uint8_t bytes[BLOCK_BYTES];
        struct link links[LINKS_PER_BLOCK];
    };
    struct store *store; /* NULL if it is free */
    struct place place;
    struct node *parent;
    struct link *link;
    unsigned level, children;
    bool is_changed;
    uint64_t last_use;
} cache[CACHED_BLOCKS];

#define FOR_EACH_NODE(name)                                                                        \
    for (struct node * (name) = cache; (name) < cache + CACHED_BLOCKS; (name)++)

static uint64_t blocks_under(uint64_t level)
{
    uint64_t count = 1;

    while (level--)
        count *= LINKS_PER_BLOCK;
    return count;
}

/* Of the node at that level, on the way to a block of data. */
static uint64_t slot_of(unsigned level, uint64_t block)
{
    uint64_t first = block - block % blocks_under(level);

    return first / LINKS_PER_BLOCK * SLOTS_PER_RUN +
           (level ? MOST_LEVELS - level : MOST_LEVELS + first % LINKS_PER_BLOCK);
}

static int flush(struct node *node)
{
    if (!node->is_changed)
        return 0;
    node->is_changed = false;
    entry_to_change(node->store, node->place.file);
    if (node->parent)
        node->parent->is_changed = true;
    return blocks_write(node->store, node->place, node->link, node->bytes);
}

static void drop(struct node *node)
{
    if (node->parent)
        node->parent->children--;
    node->store = NULL;
    node->parent = NULL;
    node->last_use = 0;
    node->is_changed = false;
}

static int make_room(const struct node *parent, struct node **room)
{
    *room = NULL;
    FOR_EACH_NODE(each)
    {
        if (!each->children && each != parent && (!*room || each->last_use < (*room)->last_use))
            *room = each;
    }
    int status = flush(*room); // NOLINT(clang-analyzer-core.*): one way can't fill the cache

    drop(*room);
    return status;
}

/* Goes from `*node`, which may be NULL, one level down. What will all be overwritten isn't read. */
static int descend(struct store *store, struct place place, unsigned level, struct link *link,
                   bool is_read, struct node **node)
{
    static uint64_t uses;
    struct node *parent = *node;

    FOR_EACH_NODE(each)
    {
        if (each->store == store && each->link == link) {
            (*node = each)->last_use = ++uses;
            return 0;
        }
    }
    int status = make_room(parent, node);

    if (status == 0 && is_read)
        status = blocks_read(store, place, link, (*node)->bytes);
    if (status < 0)
        return status;
    (*node)->store = store;
    (*node)->place = place;
    (*node)->parent = parent;
    (*node)->link = link;
    (*node)->level = level;
    (*node)->last_use = ++uses;
    if (parent)
        parent->children++;
    return 0;
}

static int find_block(struct store *store, uint32_t file, uint64_t block, bool is_read,
                      struct node **node)
{
    struct entry *entry = entry_at(store, file);
    struct link *link = &entry->top;

    *node = NULL;
    for (unsigned level = (unsigned)entry->levels;; level--) {
        struct place place = {file, slot_of(level, block)};
        int status = descend(store, place, level, link, level || is_read, node);

        if (status < 0 || !level)
            return status;
        link = &(*node)->links[block / blocks_under(level - 1) % LINKS_PER_BLOCK];
    }
}

static bool is_of(const struct node *node, const struct store *store, uint32_t file)
{
    return node->store == store && (file == INDEX_FILE || node->place.file == file);
}

static int flush_file(struct store *store, uint32_t file)
{
    int status = 0;

    for (unsigned level = 0; level <= MOST_LEVELS; level++) {
        FOR_EACH_NODE(each)
        {
            if (status == 0 && is_of(each, store, file) && each->level == level)
                status = flush(each);
        }
    }
    return status;
}

int contents_flush(struct store *store)
{
    return flush_file(store, INDEX_FILE);
}

void contents_forget(const struct store *store, uint32_t file)
{
    FOR_EACH_NODE(each)
    {
        if (is_of(each, store, file))
            drop(each);
    }
}

static int add_level(struct store *store, uint32_t file)
{
    int status = flush_file(store, file);
    struct entry *entry = entry_to_change(store, file);
    struct link old = entry->top, none = {0};
    struct node *node = NULL;

    contents_forget(store, file);
    entry->top = none;
    entry->levels++;
    if (status == 0)
        status = descend(store, (struct place){file, slot_of((unsigned)entry->levels, 0)},
                         (unsigned)entry->levels, &entry->top, true, &node);
    store->has_failed |= status < 0;
    if (status == 0) {
        node->links[0] = old;
        node->is_changed = true;
    }
    return status;
}

long contents_read(struct store *store, uint32_t file, void *to, size_t size, uint64_t offset)
{
    const struct entry *entry = entry_at(store, file);
    size_t done = 0;

    size = offset < entry->size ? least(size, entry->size - offset) : 0;
    while (done < size) {
        uint64_t block = (offset + done) / BLOCK_BYTES, start = (offset + done) % BLOCK_BYTES;
        size_t count = least(size - done, BLOCK_BYTES - start);
        struct node *node = NULL;
        int status =
            block < blocks_under(entry->levels) ? find_block(store, file, block, true, &node) : 0;

        /* A short count would pass for the file's end. */
        if (status < 0)
            return status;
        if (node)
            memcpy((uint8_t *)to + done, node->bytes + start, count);
        else
            memset((uint8_t *)to + done, 0, count);
        done += count;
    }
    return (long)done;
}

long contents_write(struct store *store, uint32_t file, const void *from, size_t size,
                    uint64_t offset)
{
    size_t done = 0;
    int status = size && offset >= LARGEST_FILE ? -EFBIG : 0;

    size = least(size, LARGEST_FILE - offset);
    while (status == 0 && done < size) {
        struct entry *entry = entry_to_change(store, file);
        uint64_t block = (offset + done) / BLOCK_BYTES, start = (offset + done) % BLOCK_BYTES;
        size_t count = least(size - done, BLOCK_BYTES - start);
        struct node *node;

        if (block >= blocks_under(entry->levels)) {
            status = add_level(store, file);
        } else if ((status = find_block(store, file, block, count < BLOCK_BYTES, &node)) == 0) {
            memcpy(node->bytes + start, (const uint8_t *)from + done, count);
            node->is_changed = true;
            done += count;
            entry->size = offset + done > entry->size ? offset + done : entry->size;
        }
    }
    return done && !store->has_failed ? (long)done : status;
}

int contents_shrink(struct store *store, uint32_t file, uint64_t size, uint64_t *slots)
{
    struct entry *entry = entry_to_change(store, file);
    uint64_t last = (size - 1) / BLOCK_BYTES;
    struct node *node = NULL;
    int status = size ? flush_file(store, file) : 0;

    contents_forget(store, file);
    *slots = size ? slot_of(0, last) + 1 : 0;
    if (status == 0 && size && last < blocks_under(entry->levels))
        status = find_block(store, file, last, true, &node);
    if (status < 0)
        return status;
    /* What lies past the end must read as zeroes, should the file grow again. */
    for (; node; node = node->parent) {
        size_t kept = node->level ? (last / blocks_under(node->level - 1) % LINKS_PER_BLOCK + 1) *
                                        sizeof(struct link)
                                  : size - last * BLOCK_BYTES;

        memset(node->bytes + kept, 0, BLOCK_BYTES - kept);
        node->is_changed = true;
    }
    if (!size) {
        entry->top = (struct link){0};
        entry->levels = 0;
    }
    entry->size = size;
    return 0;
}
