/* Fills a shop's database in memory, queries and updates it, and prints a checksum. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sqlite3.h"

static sqlite3 *db;
static unsigned long checksum;

static int add_row(void *unused, int columns, char **values, char **names) {
  for (int i = 0; i < columns; i++) checksum = checksum * 31 + (values[i] ? strlen(values[i]) : 0);
  return 0;
}

static void execute(const char *format, int number) {
  char *sql = sqlite3_mprintf(format, number, number);
  if (sqlite3_exec(db, sql, add_row, NULL, NULL) != SQLITE_OK) {
    fprintf(stderr, "%s: %s\n", sql, sqlite3_errmsg(db));
    exit(EXIT_FAILURE);
  }
  sqlite3_free(sql);
}

int main(int argc, char **argv) {
  const int is_other = strcmp(argv[1], "other") == 0;
  sqlite3_open(":memory:", &db);
  execute("CREATE TABLE item(id INTEGER PRIMARY KEY, name TEXT UNIQUE, price REAL);"
          "CREATE TABLE sale(item INTEGER, day INTEGER, amount INTEGER);"
          "CREATE INDEX by_item ON sale(item, day); BEGIN", 0);
  for (int i = 0; i < 800; i++) execute("INSERT INTO item VALUES(NULL, 'part-' || hex(%d * 7919), %d / 8.0)", i);
  execute("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)"
          "INSERT INTO sale SELECT i * 7919 %% 800 + 1, i / 40, i %% 7 FROM n; COMMIT", is_other ? 4000 : 8000);
  for (int i = 0; i < (is_other ? 700 : 300); i++) {
    execute("SELECT name, sum(amount) FROM item JOIN sale ON item = id WHERE id = %d AND day > 20", i);
    execute("UPDATE sale SET amount = amount + 1 WHERE item = %d AND day %% 3 = 0", i);
  }
  for (int i = 0; i < 3; i++) {
    execute("SELECT day, sum(amount * price) AS takings FROM sale JOIN item ON item = id "
            "GROUP BY day ORDER BY takings DESC LIMIT 20 + %d", i);
    execute("SELECT name FROM item WHERE name LIKE '%%3%d%%' ORDER BY lower(name)", i);
    execute("DELETE FROM sale WHERE day %% 11 = %d", i);
  }
  sqlite3_close(db);
  printf("%lu\n", checksum);
}
