#include <fcntl.h>
#include <ringmaster.h>
#include <ringmaster/abi/sealed.h>

#include "store.h"

WRAPS(openat);
WRAPS(close);
WRAPS(fcntl);
WRAPS(pread64);
WRAPS(pwrite64);
WRAPS(fsync);
WRAPS(fdatasync);
WRAPS(ftruncate);
WRAPS(renameat);
WRAPS(unlinkat);

#define OPEN_FILES 4
/* Programs count on getting the lowest descriptors. */
#define FIRST_OWN_FD 56

/* Two more names, beside the entries' numbers. */
#define THE_FOLDER UINT32_MAX
#define NEW_INDEX  (UINT32_MAX - 1)

/* A description's longest path, and a name. */
#define PATH_ROOM (1024 + sizeof RM_SEALED_STORE "/index.new")

static struct backing {
    struct store *store; /* NULL if it is free */
    uint32_t file;
    int fd;
    bool is_unsynced;
    uint64_t last_use;
} backings[OPEN_FILES];

static union {
    uint8_t bytes[BLOCK_BYTES];
    struct stored_root root;
} encrypted;

static const struct root_header header = {SEALED_MAGIC, SEALED_FORMAT};

static const char *path_of(const struct store *store, uint32_t file, char path[PATH_ROOM])
{
    char *end = stpcpy(mempcpy(path, store->path, store->path_length), RM_SEALED_STORE);

    if (file == INDEX_FILE || file == NEW_INDEX) {
        end = stpcpy(end, file == INDEX_FILE ? "/index" : "/index.new");
    } else if (file != THE_FOLDER) {
        *end++ = '/';
        for (uint32_t weight = 1000; weight; weight /= 10)
            *end++ = (char)('0' + file / weight % 10);
    }
    *end = '\0';
    return path;
}

struct flag {
    uint8_t *byte, mask;
};

/* A change that has timed out could yet destroy what is written after it, until the proxy goes. */
static struct flag late_change(const struct store *store, uint32_t file)
{
    static uint8_t files[MOST_MOUNTS][MOST_ENTRIES / 8];
    static uint64_t proxy;

    if (proxy != rm_proxy_number())
        memset(files, 0, sizeof files);
    proxy = rm_proxy_number();
    file = file == NEW_INDEX ? INDEX_FILE : file;
    return (struct flag){&files[store->number][file / 8], 1U << file % 8};
}

static long noting_timeout(const struct store *store, uint32_t file, long status)
{
    if (status == -ETIMEDOUT) {
        struct flag flag = late_change(store, file);

        *flag.byte |= flag.mask;
    }
    return status;
}

bool blocks_can_write(const struct store *store, uint32_t file)
{
    struct flag flag = late_change(store, file);

    return !(*flag.byte & flag.mask);
}

static int noting_failure(struct store *store, long status)
{
    store->has_failed |= status < 0;
    return status < 0 ? (int)status : 0;
}

static int sync_backing(struct backing *backing)
{
    bool is_needed = backing->is_unsynced;

    backing->is_unsynced = false;
    return is_needed ? noting_failure(backing->store, REAL(fdatasync)(backing->fd)) : 0;
}

static void close_backing(struct backing *backing)
{
    REAL(close)(backing->fd);
    *backing = (struct backing){0};
}

static long open_in_linux(struct store *store, uint32_t file, bool may_create)
{
    char path[PATH_ROOM];
    long fd = REAL(openat)(AT_FDCWD, path_of(store, file, path), O_RDWR | O_CLOEXEC, 0);

    if (fd == -ENOENT && may_create) {
        store->needs_folder_sync = true;
        fd = REAL(openat)(AT_FDCWD, path, O_RDWR | O_CLOEXEC | O_CREAT, 0600);
    }
    long moved = fd < 0 ? fd : REAL(fcntl)((int)fd, F_DUPFD_CLOEXEC, FIRST_OWN_FD);

    if (moved < 0)
        return fd;
    REAL(close)((int)fd);
    return moved;
}

static int find_backing(struct store *store, uint32_t file, bool may_create, struct backing **found)
{
    static uint64_t uses;
    struct backing *choice = backings;

    for (struct backing *each = backings; each < backings + OPEN_FILES; each++) {
        if (each->store == store && each->file == file) {
            (*found = each)->last_use = ++uses;
            return 0;
        }
        choice = each->last_use < choice->last_use ? each : choice;
    }
    /* Once it is closed, nothing could tell whether its writes have lasted. */
    int status = choice->store ? sync_backing(choice) : 0;

    if (choice->store)
        close_backing(choice);
    long fd = status < 0 ? status : open_in_linux(store, file, may_create);

    if (fd < 0)
        return (int)fd;
    *(*found = choice) = (struct backing){store, file, (int)fd, false, ++uses};
    return 0;
}

static off_t offset_of(struct place place, uint32_t side)
{
    return (off_t)((2 * place.slot + side) * BLOCK_BYTES);
}

static int fetch(struct store *store, struct place place, uint32_t side)
{
    struct backing *backing;
    long count = find_backing(store, place.file, false, &backing);

    for (size_t done = 0; count >= 0 && done < BLOCK_BYTES; done += (size_t)count) {
        count = REAL(pread64)(backing->fd, encrypted.bytes + done, BLOCK_BYTES - done,
                              offset_of(place, side) + (off_t)done);
        count = count ? count : -EBADMSG;
    }
    return count < 0 ? (int)count : 0;
}

static int send_out(struct store *store, struct place place, uint32_t side)
{
    struct backing *backing;
    long count = blocks_can_write(store, place.file)
                     ? find_backing(store, place.file, true, &backing)
                     : -EIO;

    for (size_t done = 0; count >= 0 && done < BLOCK_BYTES; done += (size_t)count) {
        backing->is_unsynced = true;
        count = REAL(pwrite64)(backing->fd, encrypted.bytes + done, BLOCK_BYTES - done,
                               offset_of(place, side) + (off_t)done);
        count = count ? noting_timeout(store, place.file, count) : -EIO;
    }
    return noting_failure(store, count);
}

/* On a board with no seed, a nonce comes twice only if its message does. */
static void choose_nonce(const struct store *store, struct place place,
                         const struct sealed_message *message, struct seal *seal)
{
    struct {
        uint8_t key[SEALING_KEY_SIZE];
        uint64_t commit, file, slot, size;
    } prefix = {{0}, store->next_commit, place.file, place.slot, message->size};
    uint8_t hash[32];

    if (rm_random(seal->nonce, sizeof seal->nonce) == 0)
        return;
    memcpy(prefix.key, store->nonce_key, sizeof prefix.key);
    rm_sealing_hash(&prefix, sizeof prefix, message->from, message->size, hash);
    memcpy(seal->nonce, hash, sizeof seal->nonce);
}

int blocks_read(struct store *store, struct place place, const struct link *link, void *block)
{
    struct sealed_message message = {.from = encrypted.bytes, .to = block, .size = BLOCK_BYTES};

    if (!link->commit) {
        memset(block, 0, BLOCK_BYTES);
        return 0;
    }
    int status = fetch(store, place, link->side);

    if (status == 0 && !rm_sealing_decrypt(store->key, message, &link->seal))
        status = -EBADMSG;
    return status == -ENOENT ? -EBADMSG : status;
}

int blocks_write(struct store *store, struct place place, struct link *link, const void *block)
{
    struct sealed_message message = {.from = block, .to = encrypted.bytes, .size = BLOCK_BYTES};

    if (link->commit && link->commit != store->next_commit)
        link->side = !link->side;
    link->commit = store->next_commit;
    choose_nonce(store, place, &message, &link->seal);
    rm_sealing_encrypt(store->key, message, &link->seal);
    return send_out(store, place, link->side);
}

int blocks_read_root(struct store *store, unsigned side, struct root *root)
{
    const struct stored_root *stored = &encrypted.root;
    struct sealed_message message = {&stored->header, sizeof header, &stored->encrypted, root,
                                     sizeof *root};
    int status = fetch(store, (struct place){INDEX_FILE, 0}, side);

    if (status < 0)
        return status;
    if (memcmp(stored->header.magic, header.magic, sizeof header.magic) == 0 &&
        stored->header.format > SEALED_FORMAT)
        return -EOPNOTSUPP;
    return rm_sealing_decrypt(store->key, message, &stored->seal) ? 0 : -EBADMSG;
}

static int write_root(struct store *store, struct place place, unsigned side)
{
    struct stored_root *stored = &encrypted.root;
    struct sealed_message message = {&header, sizeof header, store->root, &stored->encrypted,
                                     sizeof *store->root};

    memset(encrypted.bytes, 0, sizeof encrypted.bytes);
    stored->header = header;
    choose_nonce(store, place, &message, &stored->seal);
    rm_sealing_encrypt(store->key, message, &stored->seal);

    int status = send_out(store, place, side);

    return status < 0 ? status : blocks_sync(store);
}

int blocks_write_root(struct store *store, unsigned side)
{
    return write_root(store, (struct place){INDEX_FILE, 0}, side);
}

int blocks_create_index(struct store *store)
{
    char from[PATH_ROOM], to[PATH_ROOM];
    int status = write_root(store, (struct place){NEW_INDEX, 0}, 0);

    blocks_close(store);
    path_of(store, NEW_INDEX, from);
    path_of(store, INDEX_FILE, to);
    if (status == 0)
        status = (int)REAL(renameat)(AT_FDCWD, from, AT_FDCWD, to);
    noting_failure(store, noting_timeout(store, INDEX_FILE, status));
    store->needs_folder_sync = true;
    return status < 0 ? status : blocks_sync(store);
}

static long sync_folder(const struct store *store)
{
    char path[PATH_ROOM];
    long fd = REAL(openat)(AT_FDCWD, path_of(store, THE_FOLDER, path), O_RDONLY | O_DIRECTORY, 0);

    if (fd < 0)
        return fd;
    long status = REAL(fsync)((int)fd);

    REAL(close)((int)fd);
    return status;
}

int blocks_sync(struct store *store)
{
    int status = 0;

    for (struct backing *each = backings; status == 0 && each < backings + OPEN_FILES; each++)
        status = each->store == store ? sync_backing(each) : 0;
    if (status == 0 && store->needs_folder_sync)
        status = noting_failure(store, sync_folder(store));
    store->needs_folder_sync = false;
    return status;
}

void blocks_trim(struct store *store, uint32_t file, uint64_t slots)
{
    char path[PATH_ROOM];
    struct backing *backing;
    long status = 0;

    if (!slots) {
        for (backing = backings; backing < backings + OPEN_FILES; backing++)
            if (backing->store == store && backing->file == file)
                close_backing(backing);
        status = REAL(unlinkat)(AT_FDCWD, path_of(store, file, path), 0);
    } else if (find_backing(store, file, false, &backing) == 0) {
        status = REAL(ftruncate)(backing->fd, offset_of((struct place){file, slots}, 0));
    }
    noting_timeout(store, file, status);
}

void blocks_close(struct store *store)
{
    for (struct backing *each = backings; each < backings + OPEN_FILES; each++)
        if (each->store == store)
            close_backing(each);
}

bool blocks_own_descriptor(int fd)
{
    for (const struct backing *each = backings; each < backings + OPEN_FILES; each++)
        if (each->store && each->fd == fd)
            return true;
    return false;
}
