// The tensor struct, ownership and bad arguments. Takes the path of a file to write.
#include "check.h"

_Static_assert(offsetof(TensorC, ndim) == 0 && offsetof(TensorC, shape) == 4, "layout");
_Static_assert(offsetof(TensorC, stride) == 40 && offsetof(TensorC, total_size) == 104, "layout");
_Static_assert(offsetof(TensorC, byte_size) == 112 && offsetof(TensorC, owns_data) == 120, "layout");
_Static_assert(offsetof(TensorC, is_arena) == 121 && offsetof(TensorC, dtype) == 124, "layout");
_Static_assert(offsetof(TensorC, data) == 128 && sizeof(TensorC) == 136, "layout");

static const float SIX[] = {1, 2, 3, 4, 5, 6};
static const int64_t SHAPE[] = {2, 3};

static TensorC *six(void) {
  TensorC *tensor;
  OK(pml_tensor_from_buffer(PML_DTYPE_F32, SHAPE, 2, SIX, sizeof SIX, &tensor));
  return tensor;
}

static bool holds(const TensorC *tensor, const float *expected, size_t count) {
  float found[6];
  OK(pml_tensor_read(tensor, PML_DTYPE_F32, found, sizeof found));
  return tensor->total_size == count && memcmp(found, expected, count * sizeof *found) == 0;
}

static void a_view_outlives_its_base(void) {
  TensorC *base = six(), *column;
  EXPECT(base->ndim == 2 && base->shape[1] == 3 && base->stride[0] == 3 && base->stride[1] == 1);
  EXPECT(base->total_size == 6 && base->byte_size == 24 && base->dtype == PML_DTYPE_F32);
  EXPECT(base->owns_data && !base->is_arena);
  OK(pml_tensor_select(base, 1, -1, &column));
  EXPECT(!column->owns_data && column->data == (float *)base->data + 2);
  OK(pml_tensor_free(base));
  EXPECT(((const float *)column->data)[column->stride[0]] == 6);
  OK(pml_tensor_free(column));
}

static void writing_unshares(void) {
  TensorC *base = six(), *row;
  void *elements;
  OK(pml_tensor_select(base, 0, 0, &row));
  FAILS(pml_tensor_writable(row, PML_DTYPE_F64, &elements), PML_STATUS_SHAPE, "f32, not f64");
  OK(pml_tensor_writable(row, PML_DTYPE_F32, &elements));
  EXPECT(elements == row->data && elements != base->data && row->owns_data);
  *(float *)elements = 9;
  EXPECT(holds(base, SIX, 6) && holds(row, (float[]){9, 2, 3}, 3));

  void *before = base->data;
  OK(pml_tensor_writable(base, PML_DTYPE_F32, &elements));
  EXPECT(elements == before);
  OK(pml_tensor_update("add", base, base));
  EXPECT(((const float *)base->data)[5] == 12);
  OK(pml_tensor_free(row));
  OK(pml_tensor_free(base));
}

static void the_front_is_never_read_back(void) {
  TensorC *tensor = six(), *copy;
  memset(tensor, 0xAB, sizeof *tensor);
  OK(pml_tensor_copy(tensor, &copy));
  EXPECT(holds(copy, SIX, 6));
  OK(pml_tensor_free(tensor));
  OK(pml_tensor_free(copy));
}

static void an_arena_reuses_its_block_and_its_tensors_outlive_it(void) {
  PmlArena *arena;
  TensorC *left = six(), *right, *product, *kept, *two;
  OK(pml_arena_new(1024, &arena));
  OK(pml_tensor_transpose(left, 0, 1, &right));
  OK(pml_tensor_full(PML_DTYPE_F32, NULL, 0, 2, &two));
  OK(pml_arena_zeros(arena, PML_DTYPE_F32, (int64_t[]){2, 2}, 2, &product));
  void *block = product->data;
  OK(pml_tensor_matmul_into(left, right, product));
  OK(pml_tensor_update("mul", product, two));
  EXPECT(product->is_arena && !product->owns_data && product->data == block);
  EXPECT(holds(product, (float[]){28, 64, 64, 154}, 4));
  OK(pml_tensor_free(product));
  OK(pml_arena_reset(arena));
  OK(pml_arena_copy(arena, left, &kept));
  EXPECT(kept->data == block);
  OK(pml_arena_free(arena));
  EXPECT(holds(kept, SIX, 6));
  TensorC *all[] = {left, right, kept, two};
  for (size_t at = 0; at < 4; at++) {
    OK(pml_tensor_free(all[at]));
  }
}

static void a_mapped_tensor_outlives_its_file_and_is_copied_to_write(const char *path) {
  TensorC *tensor = six(), *mapped, *again;
  PmlTensorFile *file;
  const char *names[] = {"six", "six"};
  const TensorC *tensors[] = {tensor, tensor};
  FAILS(pml_tensor_file_save(path, names, tensors, 2, NULL), PML_STATUS_ARGUMENT, "two tensors");
  OK(pml_tensor_file_save(path, names, tensors, 1, NULL));
  OK(pml_tensor_file_map(path, &file));
  OK(pml_tensor_file_get(file, "six", &mapped));
  OK(pml_tensor_file_get(file, "six", &again));
  OK(pml_tensor_file_free(file));
  EXPECT(!mapped->owns_data && mapped->data == again->data);
  void *elements;
  OK(pml_tensor_writable(mapped, PML_DTYPE_F32, &elements));
  *(float *)elements = 9;
  EXPECT(holds(again, SIX, 6));
  OK(pml_tensor_free(tensor));
  OK(pml_tensor_free(mapped));
  OK(pml_tensor_free(again));
}

static void bad_arguments_are_errors(void) {
  TensorC *tensor = six(), *out = tensor;
  double doubles[6] = {0};
  float room[5] = {0};
  FAILS(pml_tensor_from_buffer(PML_DTYPE_F32, SHAPE, 2, doubles, sizeof doubles, &out),
        PML_STATUS_ARGUMENT, "takes 24 bytes");
  EXPECT(out == NULL);
  FAILS(pml_tensor_from_buffer(PML_DTYPE_F32, SHAPE, 2, NULL, 24, &out), PML_STATUS_ARGUMENT, "NULL");
  FAILS(pml_tensor_read(tensor, PML_DTYPE_F32, room, sizeof room), PML_STATUS_ARGUMENT, "least 24");
  EXPECT(room[0] == 0);
  FAILS(pml_tensor_read(tensor, PML_DTYPE_F64, doubles, sizeof doubles), PML_STATUS_SHAPE, "f32");
  FAILS(pml_tensor_read(tensor, PML_DTYPE_F32, NULL, 24), PML_STATUS_ARGUMENT, "out is NULL");
  FAILS(pml_tensor_zeros(77, SHAPE, 2, &out), PML_STATUS_ARGUMENT, "77 is no PmlDtype");
  FAILS(pml_tensor_zeros(PML_DTYPE_U8, (int64_t[]){1LL << 31}, 1, &out), PML_STATUS_SHAPE, "axis 0");
  FAILS(pml_tensor_zeros(PML_DTYPE_U8, (int64_t[]){1, -1}, 2, &out), PML_STATUS_SHAPE, "axis 1");
  FAILS(pml_tensor_zeros(PML_DTYPE_U8, SHAPE, 9, &out), PML_STATUS_SHAPE, "at most 8");
  FAILS(pml_tensor_full(PML_DTYPE_I32, SHAPE, 2, 0.5, &out), PML_STATUS_SHAPE, "0.5");
  FAILS(pml_tensor_unary("\xFF", tensor, &out), PML_STATUS_ARGUMENT, "not UTF-8");
  FAILS(pml_tensor_unary("sqr", tensor, &out), PML_STATUS_SETTING, "did you mean \"sqrt\"");
  FAILS(pml_tensor_matmul(tensor, tensor, &out), PML_STATUS_SHAPE, "[2, 3]");
  OK(pml_tensor_free(tensor));
}

int main(int argc, char **argv) {
  EXPECT(argc == 2 && pml_abi_version() == PML_ABI_VERSION);
  a_view_outlives_its_base();
  writing_unshares();
  the_front_is_never_read_back();
  an_arena_reuses_its_block_and_its_tensors_outlive_it();
  a_mapped_tensor_outlives_its_file_and_is_copied_to_write(argv[1]);
  bad_arguments_are_errors();
  return 0;
}
