/* The same random calls go through the layer and straight to Linux, each side in its own folder. */
#include <limits.h>
#include <sys/ioctl.h>

#include "layer.h"

#define SLOTS        10
#define STEPS        2500
#define FULLEST_PIPE (16 * KIB)

static struct slot {
    bool is_open;
    int ours, theirs;
    ino_t pipe;
} slots[SLOTS];

static const char *const names[] = {"a", "b", "c"};
static int our_folder, their_folder;
static char our_bytes[256 * KIB], their_bytes[sizeof our_bytes];

static size_t any_size(void)
{
    static const uint32_t limits[] = {3, 100, 100, 100, 5000, 5000, 20000, sizeof our_bytes};

    return random_below(ANY(limits));
}

static void open_one(struct slot *slot)
{
    static const int access[] = {O_RDONLY, O_WRONLY, O_RDWR, O_RDWR, O_RDWR};
    static const int others[] = {0, 0, O_CREAT, O_CREAT, O_APPEND, O_NONBLOCK, O_TRUNC, O_DSYNC};
    const char *name = ANY(names);
    int flags = ANY(access) | ANY(others);

    flags |= ANY(others);
    long ours = rm_sys_openat(our_folder, name, flags, 0600);
    long theirs = as_result(openat(their_folder, name, flags, 0600));

    agree(ours < 0 ? ours : 0, theirs < 0 ? theirs : 0, "open");
    *slot = (struct slot){ours >= 0, (int)ours, (int)theirs, 0};
}

static void close_one(struct slot *slot)
{
    if (slot->is_open)
        SAME(rm_sys_close(slot->ours), close(slot->theirs));
    slot->is_open = false;
}

static void make_pipe(struct slot *first)
{
    struct slot *both[] = {first, &slots[(first - slots + 1) % SLOTS]};
    int ours[2], theirs[2];
    struct stat status;

    close_one(both[1]);
    SAME(rm_sys_pipe2(ours, 0), pipe(theirs));
    CHECK_EQUAL(fstat(theirs[0], &status), 0);
    for (int i = 0; i < 2; i++)
        *both[i] = (struct slot){true, ours[i], theirs[i], status.st_ino};
}

static void duplicate(struct slot *copy)
{
    const struct slot *slot = &ANY(slots);

    if (!slot->is_open || slot == copy)
        return;
    if (copy->is_open) {
        CHECK_EQUAL(rm_sys_dup3(slot->ours, copy->ours, 0), copy->ours);
        CHECK_EQUAL(dup2(slot->theirs, copy->theirs), copy->theirs);
    } else {
        *copy = (struct slot){true, (int)rm_sys_dup(slot->ours), dup(slot->theirs), 0};
    }
    copy->pipe = slot->pipe;
}

/* Whether a pipe would neither block nor break. */
static bool can_move(const struct slot *slot, bool writes, size_t size)
{
    struct pollfd watched = {slot->theirs, writes ? POLLOUT : POLLIN, 0};
    int held;

    CHECK_EQUAL(ioctl(slot->theirs, FIONREAD, &held), 0);
    return poll(&watched, 1, 0) == 1 && !(watched.revents & POLLERR) &&
           ((fcntl(slot->theirs, F_GETFL) & O_ACCMODE) == O_WRONLY) == writes &&
           (!writes || held + size <= FULLEST_PIPE);
}

static void split(struct iovec parts[3], char *bytes, const size_t ends[3])
{
    for (int i = 0; i < 3; i++) {
        size_t start = i ? ends[i - 1] : 0;

        parts[i].iov_base = bytes + start;
        parts[i].iov_len = ends[i] - start;
    }
}

static long move_ours(int fd, bool writes, const struct iovec *parts, int count, off_t offset)
{
    if (writes)
        return offset < 0 ? rm_sys_writev(fd, parts, count)
                          : rm_sys_pwritev(fd, parts, count, offset);
    return offset < 0 ? rm_sys_readv(fd, parts, count) : rm_sys_preadv(fd, parts, count, offset);
}

/* With O_NONBLOCK, it may take many calls to move what Linux moves in one. */
static long move_in_pieces(int fd, bool writes, size_t size, off_t offset)
{
    long done = 0, moved;

    do {
        struct iovec rest = {our_bytes + done, size - (size_t)done};

        moved = EVENTUALLY(move_ours(fd, writes, &rest, 1, offset < 0 ? offset : offset + done));
    } while (moved > 0 && (size_t)(done += moved) < size);
    return moved < 0 ? moved : done;
}

static void move(const struct slot *slot, bool writes)
{
    size_t ends[3] = {[2] = any_size()}, size = ends[2];
    off_t offset = random_below(4) ? -1 : (off_t)any_size();
    struct iovec ours[3], theirs[3];

    if (slot->pipe && !can_move(slot, writes, size))
        return;
    ends[1] = random_below(size + 1);
    ends[0] = random_below(ends[1] + 1);
    split(ours, our_bytes, ends);
    split(theirs, their_bytes, ends);
    if (writes) {
        const char *source = plenty + random_below(MIB - size);

        memcpy(our_bytes, source, size);
        memcpy(their_bytes, source, size);
    }
    long moved = SAME(fcntl(slot->theirs, F_GETFL) & O_NONBLOCK
                          ? move_in_pieces(slot->ours, writes, size, offset)
                          : move_ours(slot->ours, writes, ours, 3, offset),
                      (writes ? pwritev2 : preadv2)(slot->theirs, theirs, 3, offset, 0));

    agree(memcmp(our_bytes, their_bytes, moved < 0 ? 0 : (size_t)moved), 0, "the bytes read");
}

static void read_some(struct slot *slot)
{
    /* Runs of reads are what starts read-ahead. */
    for (uint32_t count = 1 + random_below(4); count; count--)
        move(slot, false);
}

static void write_some(struct slot *slot)
{
    for (uint32_t count = 1 + random_below(4); count; count--)
        move(slot, true);
}

static void seek(struct slot *slot)
{
    static const int origins[] = {SEEK_SET, SEEK_SET, SEEK_CUR, SEEK_CUR, SEEK_END};
    int whence = ANY(origins);
    off_t offset = random_below(3) ? (off_t)any_size() : 0;

    if (random_below(whence == SEEK_SET ? 20 : 2) == 0)
        offset = -offset;
    SAME(rm_sys_lseek(slot->ours, offset, whence), lseek(slot->theirs, offset, whence));
}

static void resize(struct slot *slot)
{
    off_t size = (off_t)any_size();

    SAME(rm_sys_ftruncate(slot->ours, size), ftruncate(slot->theirs, size));
}

static void inspect(struct slot *slot)
{
    struct stat ours, theirs;

    SAME(rm_sys_fstat(slot->ours, &ours), fstat(slot->theirs, &theirs));
    SAME(ours.st_size, theirs.st_size);
    SAME(ours.st_mode, theirs.st_mode);
    SAME((long)ours.st_nlink, (long)theirs.st_nlink);
}

static void change_flags(struct slot *slot)
{
    static const int choices[] = {0, 0, O_APPEND, O_NONBLOCK};
    const int compared = O_ACCMODE | O_APPEND | O_NONBLOCK;
    int flags = slot->pipe ? 0 : ANY(choices);

    SAME(rm_sys_fcntl(slot->ours, F_SETFL, flags), fcntl(slot->theirs, F_SETFL, flags));
    SAME(rm_sys_fcntl(slot->ours, F_GETFL, 0) & compared, fcntl(slot->theirs, F_GETFL) & compared);
}

/* It leaves a read behind, which later calls must not be misled by. */
static void poll_input(struct slot *slot)
{
    if (!slot->pipe && (fcntl(slot->theirs, F_GETFL) & O_ACCMODE) != O_WRONLY)
        SAME(events_of(slot->ours, POLLIN), POLLIN);
}

static void rename_one(struct slot *slot)
{
    const char *from = ANY(names), *to = ANY(names);

    SAME(rm_sys_renameat(our_folder, from, our_folder, to),
         renameat(their_folder, from, their_folder, to));
}

static void compare_files(int folder, const char *name)
{
    int ours = openat(folder, name, O_RDONLY), theirs = openat(their_folder, name, O_RDONLY);

    CHECK_EQUAL(ours < 0, theirs < 0);
    for (long size = ours >= 0; size > 0;) {
        size = SAME(read(ours, our_bytes, sizeof our_bytes),
                    read(theirs, their_bytes, sizeof their_bytes));
        agree(memcmp(our_bytes, their_bytes, (size_t)size), 0, name);
    }
    close(ours);
    close(theirs);
}

CASE(differential)
{
    static void (*const when_closed[])(struct slot *) = {
        open_one, open_one, open_one, open_one, open_one, open_one, duplicate, make_pipe,
    };
    static void (*const when_open[])(struct slot *) = {
        read_some, read_some, read_some,    read_some,  write_some, write_some, write_some,
        seek,      seek,      seek,         resize,     inspect,    close_one,  close_one,
        close_one, duplicate, change_flags, poll_input, poll_input, rename_one,
    };
    const char *seed = getenv("SEED");

    for (long skipped = seed ? 1009 * strtol(seed, NULL, 10) : 0; skipped; skipped--)
        random_below(1);
    for (size_t i = 0; i < MIB; i++)
        plenty[i] = (char)((i * i * 2654435761U) >> 24);
    CHECK_EQUAL(mkdir("ours", 0700) | mkdir("theirs", 0700), 0);
    int our_folder_in_linux = open("ours", O_DIRECTORY);

    their_folder = open("theirs", O_DIRECTORY);
    our_folder = open_file("ours", O_DIRECTORY);
    note_resources();
    for (step = 0; step < STEPS; step++) {
        struct slot *slot = &ANY(slots);

        (slot->is_open ? ANY(when_open) : ANY(when_closed))(slot);
    }
    for (size_t i = 0; i < SLOTS; i++)
        close_one(&slots[i]);
    check_nothing_has_leaked();
    for (size_t i = 0; i < COUNT(names); i++)
        compare_files(our_folder_in_linux, names[i]);
}
