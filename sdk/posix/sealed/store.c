#include "store.h"

#include <sys/stat.h>

#include "../../lib/vault.h"

#define EPOCH_SHIFT 32

/* A commit also keeps the calendar's floor, but not more often than this. */
#define CALENDAR_INTERVAL_NS (60 * 1000000000UL)
/* Flash takes a word in less than this. After it, the wait is for an erase or another enclave. */
#define FLASH_PATIENCE_NS 200000

#define AWAIT_VAULT(call)                                                                          \
    ({                                                                                             \
        int64_t result;                                                                            \
        for (uint64_t since = rm_now_ns(); (result = (call)) == -RM_EAGAIN;)                       \
            pause_for_flash(&since);                                                               \
        result;                                                                                    \
    })

static void pause_for_flash(uint64_t *since)
{
    if (rm_now_ns() - *since < FLASH_PATIENCE_NS)
        return;
    rm_sys_sched_yield();
    *since = rm_now_ns();
}

static int64_t raise_counter(const struct store *store, const char *kind, uint64_t value)
{
    char name[sizeof "/commit0"];
    char *end = stpcpy(name, kind);

    end[0] = (char)('0' + store->number);
    end[1] = '\0';

    int counter = rm_counter_open(name);

    return counter < 0 ? -ENODEV : AWAIT_VAULT(rm_counter_raise(counter, (int64_t)value));
}

static int derive(const struct store *store, const char *purpose, uint8_t *key)
{
    uint8_t label[RM_LONGEST_LABEL];

    rm_sealing_hash(purpose, strlen(purpose) + 1, store->path, store->path_length, label);
    return (int)AWAIT_VAULT(rm_derive_key_from(label, key));
}

static int add_table_block(struct store *store)
{
    size_t index = store->entry_count / ENTRIES_PER_BLOCK;
    void *page;

    if (index == TABLE_BLOCKS)
        return -ENOSPC;
    if (rm_memory_map(BLOCK_BYTES, &page) < 0)
        return -ENOMEM;
    store->table[index] = page;
    store->entry_count += ENTRIES_PER_BLOCK;
    return 0;
}

static struct place table_place(size_t index)
{
    return (struct place){INDEX_FILE, 1 + index};
}

static int start_empty(struct store *store)
{
    void *page;
    int status = derive(store, "sealed", store->key);

    if (status == 0)
        status = derive(store, "nonces", store->nonce_key);
    if (status < 0)
        return status;
    if (rm_memory_map(BLOCK_BYTES, &page) < 0)
        return -ENOMEM;
    store->root = page;
    store->needs_folder_sync = true;
    return add_table_block(store);
}

/* With no commit on record, as on a board without a vault, the newest that is authentic will do. */
static int choose_root(struct store *store, uint64_t committed)
{
    uint64_t newest = 0;
    int verdict = -EBADMSG;

    for (unsigned side = 0; side < 2; side++) {
        int status = blocks_read_root(store, side, store->root);

        if (status == -ENOENT)
            return committed ? -EBADMSG : status;
        if (status == 0 &&
            (committed ? store->root->commit == committed : store->root->commit >= newest)) {
            newest = store->root->commit;
            store->root_side = side;
            verdict = 0;
        } else if (status == -EOPNOTSUPP) {
            verdict = verdict ? status : 0;
        } else if (status < 0 && status != -EBADMSG) {
            return status;
        }
    }
    if (verdict == 0)
        verdict = blocks_read_root(store, store->root_side, store->root);
    /* Linux may answer differently the second time. */
    return verdict == 0 && store->root->commit != newest ? -EBADMSG : verdict;
}

static int load(struct store *store)
{
    int64_t committed = raise_counter(store, "/commit", 0);
    int status = committed < 0 ? (int)committed : choose_root(store, (uint64_t)committed);

    store->is_new = status == -ENOENT && !committed;
    if (store->is_new) {
        memset(store->root, 0, sizeof *store->root);
        return 0;
    }
    for (size_t i = 0; status == 0 && i < TABLE_BLOCKS && store->root->table[i].commit; i++) {
        status = i ? add_table_block(store) : 0;
        if (status == 0)
            status = blocks_read(store, table_place(i), &store->root->table[i], store->table[i]);
    }
    return status == -ENOENT ? -EBADMSG : status;
}

static void finish_mounting(struct store *store)
{
    if (!entry_at(store, 0)->mode)
        entry_at(store, 0)->mode = S_IFDIR | S_IRWXU;
    for (uint32_t index = 1; index < store->entry_count; index++)
        if (entry_at(store, index)->parent == NO_PARENT)
            store_free(store, index);
    store->proxy = rm_proxy_number();
    store->is_mounted = true;
}

int store_mount(struct store *store)
{
    /* A new proxy has none of the files, and a new Linux may have lost what wasn't synced. */
    if (store->is_mounted && store->proxy == rm_proxy_number())
        return 0;
    store_unmount(store);

    int status = start_empty(store);

    if (status == 0)
        status = load(store);
    if (status == 0)
        finish_mounting(store);
    else
        store_unmount(store);
    return status;
}

void store_unmount(struct store *store)
{
    contents_forget(store, INDEX_FILE);
    blocks_close(store);
    for (size_t i = 0; i < store->entry_count / ENTRIES_PER_BLOCK; i++)
        rm_memory_unmap(store->table[i], BLOCK_BYTES);
    if (store->root)
        rm_memory_unmap(store->root, BLOCK_BYTES);
    *store =
        (struct store){store->path, store->path_length, store->number, .life = store->life + 1};
}

/*
 * No two roots ever have one number. Otherwise Linux could keep one whose commit was cut short, and
 * later pass it off for the commit that took its place.
 */
int store_prepare_change(struct store *store)
{
    if ((uint32_t)store->next_commit)
        return 0;
    int64_t epoch = raise_counter(store, "/epoch", 0);
    uint64_t last = store->root->commit >> EPOCH_SHIFT;

    if (epoch >= 0)
        epoch =
            raise_counter(store, "/epoch", ((uint64_t)epoch > last ? (uint64_t)epoch : last) + 1);
    if (epoch < 0)
        return (int)epoch;
    store->next_commit = (uint64_t)epoch << EPOCH_SHIFT | 1;

    int status = store->is_new ? blocks_create_index(store) : 0;

    store->is_new = false;
    return status;
}

static void keep_calendar(void)
{
    static uint64_t due;

    if (rm_now_ns() >= due && AWAIT_VAULT(rm_calendar_keep(0)) == 0)
        due = rm_now_ns() + CALENDAR_INTERVAL_NS;
}

static int write_table(struct store *store)
{
    int status = 0;

    for (size_t i = 0; status == 0 && i < store->entry_count / ENTRIES_PER_BLOCK; i++) {
        if (store->is_stale[i] || !store->root->table[i].commit)
            status = blocks_write(store, table_place(i), &store->root->table[i], store->table[i]);
        store->is_stale[i] = false;
    }
    return status;
}

int store_commit(struct store *store)
{
    if (!store->is_changed)
        return 0;
    int64_t status = contents_flush(store);

    if (status == 0)
        status = write_table(store);
    if (status == 0)
        status = blocks_sync(store);
    store->root->commit = store->next_commit++;
    store->root_side = !store->root_side;
    if (status == 0)
        status = blocks_write_root(store, store->root_side);
    if (status == 0)
        status = raise_counter(store, "/commit", store->root->commit);
    store->has_failed |= status < 0;
    store->is_changed = false;
    store->commit_time = rm_now_ns();
    if (status < 0)
        return (int)status;
    keep_calendar();
    return 0;
}

int store_discard(struct store *store)
{
    store_unmount(store);

    int status = start_empty(store);

    store->is_new = store->is_changed = true;
    if (status == 0)
        status = store_prepare_change(store);
    if (status == 0)
        status = store_commit(store);
    for (uint32_t file = 1; status == 0 && file < MOST_ENTRIES; file++)
        blocks_trim(store, file, 0);
    store_unmount(store);
    return status;
}

long store_find(const struct store *store, uint32_t folder, const char *name, size_t length)
{
    if (!S_ISDIR(entry_at(store, folder)->mode))
        return -ENOTDIR;
    if (length > NAME_MAX)
        return -ENAMETOOLONG;
    for (uint32_t index = 1; index < store->entry_count; index++) {
        const struct entry *entry = entry_at(store, index);

        if (entry->mode && entry->parent == folder && strncmp(entry->name, name, length) == 0 &&
            !entry->name[length])
            return index;
    }
    return -ENOENT;
}

long store_add(struct store *store, uint32_t folder, const char *name, uint32_t mode)
{
    uint32_t index = 1;
    int status = store_prepare_change(store);

    while (index < store->entry_count &&
           (entry_at(store, index)->mode || !blocks_can_write(store, index)))
        index++;
    if (status == 0 && index == store->entry_count)
        status = add_table_block(store);
    if (status < 0)
        return status;
    struct entry *entry = entry_to_change(store, index);

    *entry = (struct entry){.mode = mode, .parent = folder, .modified = rm_calendar_ns()};
    memcpy(entry->name, name, strlen(name));
    entry_to_change(store, folder)->modified = entry->modified;
    return index;
}

int store_resize(struct store *store, uint32_t file, uint64_t size)
{
    uint64_t slots;
    int status = size > LARGEST_FILE ? -EFBIG : store_prepare_change(store);

    if (status < 0)
        return status;
    struct entry *entry = entry_to_change(store, file);

    entry->modified = rm_calendar_ns();
    if (size >= entry->size) {
        entry->size = size;
        return 0;
    }
    /* The links that go were all that told which sides the last commit has. */
    if ((status = contents_shrink(store, file, size, &slots)) == 0 &&
        (status = store_commit(store)) == 0)
        blocks_trim(store, file, slots);
    return status;
}

void store_free(struct store *store, uint32_t index)
{
    struct entry *entry = entry_at(store, index);

    contents_forget(store, index);
    if (S_ISREG(entry->mode))
        blocks_trim(store, index, 0);
    /* This needs no commit of its own, since the next mount would free it again. */
    *entry = (struct entry){0};
    store->is_stale[index / ENTRIES_PER_BLOCK] = true;
}
