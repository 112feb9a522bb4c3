PRAGMA foreign_keys = ON;
PRAGMA cache_size = 20;
PRAGMA mmap_size = 1000000;
CREATE TABLE account(id INTEGER PRIMARY KEY, balance INTEGER CHECK (balance >= 0));
CREATE TABLE reading(id INTEGER PRIMARY KEY, account REFERENCES account, value, note);
CREATE INDEX by_value ON reading(value);

BEGIN;
INSERT INTO account SELECT value, 1000 FROM generate_series(0, 9);
INSERT INTO reading SELECT value, value % 10, value * value % 1009, printf('%.60c', 'x')
    FROM generate_series(1, 3000);
COMMIT;

-- This is larger than the cache, so the rollback must restore the file from its journal.
BEGIN;
UPDATE reading SET value = -1, note = upper(note);
ROLLBACK;

BEGIN;
UPDATE account SET balance = balance - 250 WHERE id = 1;
SAVEPOINT half;
DELETE FROM reading;
ROLLBACK TO half;
UPDATE account SET balance = balance + 250 WHERE id = 2;
COMMIT;

PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
DELETE FROM reading WHERE id % 7 = 0;
PRAGMA journal_mode = DELETE;
VACUUM;

.open ledger.db
PRAGMA integrity_check;
SELECT 'ledger: rows=' || count(*) || ' sum=' || sum(value) FROM reading;
SELECT account, count(*), max(value), round(avg(value), 3) FROM reading GROUP BY account;
