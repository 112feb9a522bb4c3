/* Makes the same random calls on a sealed folder and on one of the host's, and compares them. */
#include <dirent.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "machine.h"

#define OPEN_FILES    6
#define LONGEST_WRITE 20000

static int top;
static struct {
    int sealed, plain;
    bool is_open;
} files[OPEN_FILES];

#define PLAIN(name, ...)                                                                           \
    ({                                                                                             \
        long answer = syscall(SYS_##name, __VA_ARGS__);                                            \
        answer < 0 ? -errno : answer;                                                              \
    })
#define ON_FILE(file, name, ...)                                                                   \
    CHECK_EQUAL(WRAPPED(name)(files[file].sealed, __VA_ARGS__),                                    \
                PLAIN(name, files[file].plain, __VA_ARGS__))
#define ON_PATH(name, ...)                                                                         \
    CHECK_EQUAL(WRAPPED(name)(AT_FDCWD, __VA_ARGS__), PLAIN(name, top, __VA_ARGS__))

static const char *some_path(void)
{
    static const char *const paths[] = {"a",    "b",     "./c", "d", "d/a",
                                        "d//e", "d/e/f", "a/b", "a", "b"};

    return paths[chance_below(sizeof paths / sizeof *paths)];
}

/* Near the places where a block ends, and where the tree gains a level. */
static off_t some_offset(void)
{
    static const off_t edges[] = {0, 0, 4096, 4096L * 7, 4096L * 102, 4096L * 204};
    off_t edge =
        chance_below(400) ? edges[chance_below(sizeof edges / sizeof *edges)] : 4096L * 102 * 102;

    return chance_below(3) ? labs(edge + (off_t)chance_below(9000) - 4500) : edge;
}

static void close_file(size_t file)
{
    if (files[file].is_open)
        CHECK_EQUAL(WRAPPED(close)(files[file].sealed), PLAIN(close, files[file].plain));
    files[file].is_open = false;
}

static void open_file(size_t file)
{
    static const int ways[] = {O_RDWR | O_CREAT, O_RDWR | O_CREAT,    O_RDWR | O_CREAT | O_EXCL,
                               O_RDWR | O_TRUNC, O_WRONLY | O_APPEND, O_RDONLY,
                               O_DIRECTORY};
    const char *path = some_path();
    int flags = ways[chance_below(sizeof ways / sizeof *ways)];

    close_file(file);
    files[file].sealed = (int)WRAPPED(openat)(AT_FDCWD, path, flags, 0600);
    files[file].plain = (int)PLAIN(openat, top, path, flags, 0600);
    files[file].is_open = files[file].plain >= 0;
    CHECK(files[file].is_open ? files[file].sealed >= 0 : files[file].sealed == files[file].plain);
}

static size_t count_names(const char *records, long size)
{
    size_t sum = 0;

    for (long at = 0; at < size; at += ((const struct dirent *)(records + at))->d_reclen) {
        const struct dirent *record = (const void *)(records + at);

        sum += 1 + 256UL * (unsigned char)record->d_name[0] * record->d_type;
    }
    return sum;
}

static void compare_listing(size_t file)
{
    _Alignas(8) char sealed[1024], plain[1024];

    ON_FILE(file, lseek, 0, SEEK_SET);

    long size = PLAIN(getdents64, files[file].plain, plain, sizeof plain);

    /* Linux lists nothing at all of a folder that has been removed. */
    if (size > 0)
        CHECK_EQUAL(
            count_names(sealed, WRAPPED(getdents64)(files[file].sealed, sealed, sizeof sealed)),
            count_names(plain, size));
}

static void use_file(size_t file)
{
    static uint8_t sealed[LONGEST_WRITE], plain[LONGEST_WRITE];
    size_t size = chance_below(4) ? chance_below(LONGEST_WRITE) : 4096;
    off_t offset = some_offset();
    struct stat ours, theirs;
    long count = 0;

    CHECK(WRAPPED(fstat)(files[file].sealed, &ours) == 0 && fstat(files[file].plain, &theirs) == 0);
    CHECK_EQUAL(ours.st_mode & S_IFMT, theirs.st_mode & S_IFMT);
    if (S_ISDIR(ours.st_mode)) {
        compare_listing(file);
        return;
    }
    CHECK(ours.st_size == theirs.st_size && ours.st_nlink == theirs.st_nlink);
    memset(sealed, (int)chance_below(256), size);
    switch (chance_below(10)) {
    case 0:
        ON_FILE(file, write, sealed, size);
        break;
    case 1:
    case 2:
    case 3:
        ON_FILE(file, pwrite64, sealed, size, offset);
        break;
    case 4:
        ON_FILE(file, lseek, offset - 100, (int)(size % 3));
        break;
    case 5:
        if ((WRAPPED(fcntl)(files[file].sealed, F_GETFL, 0) & O_ACCMODE) != O_RDONLY)
            ON_FILE(file, ftruncate, offset);
        break;
    case 6:
        count = WRAPPED(read)(files[file].sealed, sealed, size);
        CHECK_EQUAL(count, PLAIN(read, files[file].plain, plain, size));
        break;
    default:
        count = WRAPPED(pread64)(files[file].sealed, sealed, size, offset);
        CHECK_EQUAL(count, PLAIN(pread64, files[file].plain, plain, size, offset));
    }
    CHECK(count <= 0 || memcmp(sealed, plain, (size_t)count) == 0);
}

static void change_names(void)
{
    const char *path = some_path(), *other = some_path();
    int how = (int)chance_below(2);

    switch (chance_below(3)) {
    case 0:
        ON_PATH(mkdirat, path, 0700);
        break;
    case 1:
        ON_PATH(unlinkat, path, how * AT_REMOVEDIR);
        break;
    default:
        CHECK_EQUAL(WRAPPED(renameat2)(AT_FDCWD, path, AT_FDCWD, other, how) == 0,
                    PLAIN(renameat2, top, path, top, other, how) == 0);
    }
}

void run_against_linux(const char *folder, int steps)
{
    top = (int)PLAIN(openat, AT_FDCWD, folder, O_DIRECTORY);
    CHECK_EQUAL(WRAPPED(chdir)(FOLDER), 0);
    while (steps--) {
        size_t file = chance_below(OPEN_FILES);

        if (chance_below(15) == 0)
            change_names();
        else if (!files[file].is_open || chance_below(20) == 0)
            open_file(file);
        else
            use_file(file);
    }
    for (size_t file = 0; file < OPEN_FILES; file++)
        close_file(file);
}
