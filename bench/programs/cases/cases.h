/* case_runs.py renames each case's `main`, and generates this table of them. */
#ifndef CASES_H
#define CASES_H

typedef int case_main(int argc, char **argv, char **envp);

extern case_main *const cases[];

#endif
