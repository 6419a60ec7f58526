// Assertions that say where they failed.
#define _GNU_SOURCE
#include <dirent.h>
#include <pml.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition)                                                                          \
  do {                                                                                             \
    if (!(condition)) {                                                                            \
      fprintf(stderr, "%s:%d: %s (%s)\n", __FILE__, __LINE__, #condition, LAST_ERROR);             \
      exit(1);                                                                                     \
    }                                                                                              \
  } while (0)
#ifndef LAST_ERROR
#define LAST_ERROR pml_last_error()
#endif
#define OK(call) EXPECT((call) == PML_STATUS_OK)
#define FAILS(call, status, words) EXPECT((call) == (status) && strstr(pml_last_error(), words))

static inline int running_threads(void) {
  DIR *tasks = opendir("/proc/self/task");
  int count = 0;
  for (struct dirent *task; tasks && (task = readdir(tasks));) {
    count += task->d_name[0] != '.';
  }
  return tasks && closedir(tasks) == 0 ? count : -1;
}
