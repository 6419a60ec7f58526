// When threads start, sharing a pipeline, and forking: threads MODEL TABLE
#include "check.h"
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COPIES = 600, PENGUINS = 344, CLASSES = 3, WORKERS = 12 };
static PmlPipeline *pipeline;
static double *expected;

static double *probabilities(const PmlDataset *data, size_t rows) {
  PmlPredictions *predictions;
  double *values = calloc(rows * CLASSES, sizeof *values);
  OK(pml_pipeline_predict(pipeline, data, &predictions));
  OK(pml_predictions_probabilities(predictions, values, rows * CLASSES));
  OK(pml_predictions_free(predictions));
  return values;
}

static void score_first_penguin(double found[CLASSES]) {
  const char *rows = "[{\"island\": \"Torgersen\", \"bill_length_mm\": 39.1, \"bill_depth_mm\": 18.7,"
                     "\"flipper_length_mm\": 181, \"body_mass_g\": 3750, \"sex\": \"male\","
                     "\"year\": 2007}]";
  PmlPredictions *predictions;
  OK(pml_pipeline_predict_rows(pipeline, rows, &predictions));
  OK(pml_predictions_probabilities(predictions, found, CLASSES));
  OK(pml_predictions_free(predictions));
}

// Each worker also fails in a way of its own, and must see no other's message.
static void *work(void *number) {
  char words[32];
  size_t index = 100 + (size_t)number;
  snprintf(words, sizeof words, "index is %zu,", index);
  for (int round = 0; round < 300; round++) {
    PmlBuffer *name;
    double found[CLASSES];
    EXPECT(pml_pipeline_class_name(pipeline, index, &name) == PML_STATUS_ARGUMENT);
    score_first_penguin(found);
    EXPECT(!memcmp(found, expected, sizeof found) && strstr(pml_last_error(), words));
  }
  return NULL;
}

int main(int argc, char **argv) {
  PmlDataset *small, *large;
  double row[CLASSES];
  EXPECT(argc == 3);
  OK(pml_threads_set_count(4));
  OK(pml_pipeline_load_cached(argv[1], &pipeline));
  score_first_penguin(row);
  OK(pml_pipeline_read(pipeline, argv[2], NULL, &small));
  expected = probabilities(small, PENGUINS);
  EXPECT(running_threads() == 1);

  const PmlDataset *copies[COPIES];
  for (size_t at = 0; at < COPIES; at++) {
    copies[at] = small;
  }
  OK(pml_dataset_stack(copies, COPIES, &large));
  double *in_parent = probabilities(large, COPIES * PENGUINS);
  EXPECT(running_threads() == 5 && !memcmp(in_parent, expected, PENGUINS * sizeof row));

  pid_t child = fork();
  if (child == 0) {
    alarm(120); // turns a hang into a failure
    double *in_child = probabilities(large, COPIES * PENGUINS);
    EXPECT(running_threads() == 5 && !memcmp(in_child, in_parent, COPIES * PENGUINS * sizeof row));
    exit(0);
  }
  int status;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);

  pthread_t workers[WORKERS];
  for (size_t at = 0; at < WORKERS; at++) {
    EXPECT(pthread_create(&workers[at], NULL, work, (void *)at) == 0);
  }
  for (size_t at = 0; at < WORKERS; at++) {
    EXPECT(pthread_join(workers[at], NULL) == 0);
  }
  return 0;
}
