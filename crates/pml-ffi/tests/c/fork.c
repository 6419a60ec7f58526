// Forking while another thread holds the library's process-wide locks: fork MODEL
#include "check.h"
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FORKS = 100, ELEMENTS = 1 << 18 };
static const char *model;
static TensorC *large;
static atomic_bool done;

// A new count makes the next large job start a new pool, under the pool's lock.
static void use_pool_and_cache(size_t threads) {
  TensorC *sum;
  PmlPipeline *pipeline;
  OK(pml_threads_set_count(threads));
  OK(pml_tensor_binary("add", large, large, &sum));
  OK(pml_tensor_free(sum));
  OK(pml_pipeline_clear_cache());
  OK(pml_pipeline_load_cached(model, &pipeline));
  OK(pml_pipeline_free(pipeline));
}

static void *keep_busy(void *unused) {
  for (size_t round = 0; !done; round++) {
    use_pool_and_cache(7 + round % 2);
  }
  return unused;
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  model = argv[1];
  OK(pml_tensor_zeros(PML_DTYPE_F32, (int64_t[]){ELEMENTS}, 1, &large));
  use_pool_and_cache(2);

  pthread_t other;
  EXPECT(pthread_create(&other, NULL, keep_busy, NULL) == 0);
  for (int round = 0; round < FORKS; round++) {
    int status;
    pid_t child = fork();
    if (child == 0) {
      alarm(60); // turns a hang into a failure
      use_pool_and_cache(2);
      _exit(0);
    }
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
  }
  done = true;
  return pthread_join(other, NULL);
}
