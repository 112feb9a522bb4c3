/* The host's own SQLite, whose calls of the C library the linker sends to the sealed files. */
#include <sqlite3.h>

#include "machine.h"

#define ACCOUNTS "40"

static long as_libc(long result)
{
    errno = result < 0 ? (int)-result : errno;
    return result < 0 ? -1 : result;
}

#define REDIRECT(type, name, parameters, call)                                                     \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return (type)as_libc(call);                                                                \
    }

/* clang-format off */
REDIRECT(int, open64, (const char *path, int flags, unsigned mode),
         strncmp(path, FOLDER, strlen(FOLDER)) == 0 ? WRAPPED(openat)(AT_FDCWD, path, flags, mode) : -EACCES)
REDIRECT(int, close, (int fd), WRAPPED(close)(fd))
REDIRECT(long, pread64, (int fd, void *to, size_t size, off_t at), WRAPPED(pread64)(fd, to, size, at))
REDIRECT(long, pwrite64, (int fd, const void *from, size_t size, off_t at),
         WRAPPED(pwrite64)(fd, from, size, at))
REDIRECT(int, fdatasync, (int fd), WRAPPED(fdatasync)(fd))
REDIRECT(int, ftruncate64, (int fd, off_t size), WRAPPED(ftruncate)(fd, size))
REDIRECT(int, fcntl64, (int fd, int command, long argument), WRAPPED(fcntl)(fd, command, argument))
REDIRECT(int, fchmod, (int fd, unsigned mode), WRAPPED(fchmod)(fd, mode))
REDIRECT(int, fchown, (void), 0)
REDIRECT(int, fstat64, (int fd, struct stat *status), WRAPPED(fstat)(fd, status))
REDIRECT(int, stat64, (const char *path, struct stat *status),
         WRAPPED(newfstatat)(AT_FDCWD, path, status, 0))
REDIRECT(int, lstat64, (const char *path, struct stat *status),
         WRAPPED(newfstatat)(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW))
REDIRECT(int, access, (const char *path, int mode), WRAPPED(faccessat)(AT_FDCWD, path, mode))
REDIRECT(int, unlink, (const char *path), WRAPPED(unlinkat)(AT_FDCWD, path, 0))
REDIRECT(long, readlink, (const char *path, char *to, size_t size),
         WRAPPED(readlinkat)(AT_FDCWD, path, to, size))
/* clang-format on */

char *__wrap_getcwd(char *path, size_t size);
char *__wrap_getcwd(char *path, size_t size)
{
    return as_libc(WRAPPED(getcwd)(path, size)) < 0 ? NULL : path;
}

static sqlite3 *database;

static int print_row(void *label, int count, char **values, char **names)
{
    return printf("%s %s\n", (const char *)label, values[0]) < 0;
}

static bool run(const char *label, const char *statements)
{
    int status = sqlite3_exec(database, statements, label ? print_row : NULL, (void *)label, NULL);

    if (status != SQLITE_OK)
        printf("error %s\n", sqlite3_errmsg(database));
    return status == SQLITE_OK;
}

static bool transact(int number)
{
    static const char *const journals[] = {"PRAGMA journal_mode = DELETE",
                                           "PRAGMA journal_mode = TRUNCATE"};

    return run(NULL, journals[number % 2]) &&
           run(NULL, "BEGIN;"
                     "UPDATE accounts SET balance = balance + (id % 2 * 2 - 1) * 7;"
                     "INSERT INTO log(note) VALUES (printf('%.3000c', 'x') || 'PLAINTEXT');"
                     "UPDATE log SET note = NULL WHERE id < last_insert_rowid() - 8;"
                     "COMMIT") &&
           run("confirmed", "SELECT count(*) FROM log") && (number % 5 != 2 || run(NULL, "VACUUM"));
}

/* Each transaction moves money between accounts, and adds a row to the log. */
int run_database(int transactions)
{
    if (WRAPPED(chdir)(FOLDER) != 0 || sqlite3_open("bank.db", &database) != SQLITE_OK)
        return printf("error at the start\n") > 0;

    bool is_well = run(NULL, "PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY; BEGIN;"
                             "CREATE TABLE IF NOT EXISTS log(id INTEGER PRIMARY KEY, note);"
                             "CREATE TABLE IF NOT EXISTS accounts AS WITH RECURSIVE ids(id) AS"
                             " (SELECT 0 UNION SELECT id + 1 FROM ids LIMIT " ACCOUNTS ")"
                             " SELECT id, 0 AS balance, zeroblob(500) FROM ids; COMMIT") &&
                   run("integrity", "PRAGMA integrity_check") &&
                   run("found", "SELECT count(*) FROM log") &&
                   run("moved", "SELECT max(balance) / 7 FROM accounts") &&
                   run("total", "SELECT sum(balance) FROM accounts");

    for (int i = 0; is_well && i < transactions; i++)
        is_well = transact(i);
    sqlite3_close(database);
    return !is_well;
}
