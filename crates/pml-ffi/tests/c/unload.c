// Closing the library, as PHP does after each request, must leave it loaded: unload LIBRARY
#define LAST_ERROR "not linked"
#include "check.h"
#include <dlfcn.h>

#define CALL(function, ...) ((__typeof__(&function))dlsym(library, #function))(__VA_ARGS__)

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  // A first, idle load: nothing but the link flag can keep this one in memory.
  void *idle = dlopen(argv[1], RTLD_NOW);
  EXPECT(idle && dlclose(idle) == 0);
  idle = dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD);
  EXPECT(idle && dlclose(idle) == 0);
  for (int round = 0; round < 1000; round++) {
    void *library = dlopen(argv[1], RTLD_NOW);
    TensorC *ones, *sum;
    EXPECT(library);
    OK(CALL(pml_threads_set_count, 2));
    OK(CALL(pml_tensor_full, PML_DTYPE_F32, (int64_t[]){1 << 18}, 1, 1, &ones));
    OK(CALL(pml_tensor_binary, "add", ones, ones, &sum));
    EXPECT(((const float *)sum->data)[(1 << 18) - 1] == 2);
    OK(CALL(pml_tensor_free, ones));
    OK(CALL(pml_tensor_free, sum));
    EXPECT(dlclose(library) == 0);
  }
  EXPECT(running_threads() == 3);
  return 0;
}
