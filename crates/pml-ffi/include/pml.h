#define FFI_SCOPE "PML"
#define FFI_LIB "libpml_ffi.so"

// The C interface of PML. `cargo xtask header` generates this file from crates/pml-ffi/src.
// In C++, include it inside `extern "C" { }`.
//
// - A function that returns a PmlStatus other than PML_STATUS_OK leaves its reason in
//   pml_last_error(), and NULL in any handle that it was to give.
// - You own each handle that you are given. Free it once, in any order; freeing NULL does nothing.
// - A pointer must be NULL or valid for the call, and none is kept after it. NULL is an error
//   unless the function says otherwise. Text is UTF-8 and ends in a zero byte.
// - Threads may share a handle as long as every call takes it as const.
// - `settings` and `options` are JSON objects, or NULL for none. An unknown key is an error. JSON
//   that is given back may gain keys, and enumerations may gain values.

#ifndef PML_H
#define PML_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Defined by Arrow's C stream interface.
struct ArrowArrayStream;

// Rises only when a program that was built for an older header would break.
#define PML_ABI_VERSION 1

// How a call ended.
typedef enum {
  // It succeeded.
  PML_STATUS_OK = 0,
  // A pointer is NULL, a buffer is too short, or text is not UTF-8.
  PML_STATUS_ARGUMENT = 1,
  // The operating system refused a read or a write.
  PML_STATUS_IO = 2,
  // A file or a cell does not have the form that it should.
  PML_STATUS_PARSE = 3,
  // Shapes or dtypes do not fit together.
  PML_STATUS_SHAPE = 4,
  // A setting is unknown, out of range, or in conflict with another.
  PML_STATUS_SETTING = 5,
  // The data is well formed, but cannot be used as asked.
  PML_STATUS_DATA = 6,
  // A saved model is damaged, or of an unknown kind or version.
  PML_STATUS_MODEL = 7,
  // A stated limit was passed, or memory could not be had.
  PML_STATUS_LIMIT = 8,
  // A bug in PML. Please report it.
  PML_STATUS_INTERNAL = 9,
} PmlStatus;

// The type of a tensor's elements. Functions take it as an int.
typedef enum {
  // float
  PML_DTYPE_F32 = 0,
  // double
  PML_DTYPE_F64 = 1,
  // int32_t
  PML_DTYPE_I32 = 2,
  // int64_t
  PML_DTYPE_I64 = 3,
  // uint8_t
  PML_DTYPE_U8 = 4,
  // bool: one byte, which is 0 or 1
  PML_DTYPE_BOOL = 5,
} PmlDtype;

// How a dataset holds its columns. Every function works in both modes.
typedef enum {
  // As Arrow arrays.
  PML_MODE_ETL = 0,
  // As views of tensors.
  PML_MODE_TENSOR = 1,
} PmlMode;

// One block of memory that tensors are carved from, round after round.
typedef struct PmlArena PmlArena;

// The predictions for a file, made a batch at a time in memory that does not grow with it.
typedef struct PmlBatches PmlBatches;

// Text, JSON or bytes from the library.
typedef struct PmlBuffer PmlBuffer;

// A table of named columns.
typedef struct PmlDataset PmlDataset;

// Boosted trees that take tensors. For tables, use a PmlPipeline.
typedef struct PmlGbdt PmlGbdt;

// A network with its weights. For tables, use a PmlPipeline with the model "mlp".
typedef struct PmlNetwork PmlNetwork;

// A schema, fitted transformers and a model: all that it takes to score raw rows.
typedef struct PmlPipeline PmlPipeline;

// The predictions for some rows.
typedef struct PmlPredictions PmlPredictions;

// One row to score, built a cell at a time. Setting a column again replaces its cell.
typedef struct PmlRow PmlRow;

// Layers in a row, with a loss and an optimizer. A PmlTrainer fits it.
typedef struct PmlSequential PmlSequential;

// An open safetensors file.
typedef struct PmlTensorFile PmlTensorFile;

// The settings of a run.
typedef struct PmlTrainer PmlTrainer;

// Samples with their target, for pml_gbdt_fit and pml_trainer_fit.
typedef struct PmlTrainingData PmlTrainingData;

// The read-only front of a tensor that the library owns. Pass the pointer that you were given,
// never a copy of the struct. The library writes these fields and never reads them.
typedef struct {
  // The number of axes, from 0 to 8.
  int ndim;
  // The length of each axis; 0 beyond ndim.
  int shape[8];
  // The distance between neighbours along each axis, in elements (not bytes); 0 beyond ndim.
  size_t stride[8];
  // The number of elements.
  size_t total_size;
  // total_size times the size of an element. A strided view spans more than that.
  size_t byte_size;
  // Whether the memory was allocated for this tensor: it is not a view, in an arena or mapped.
  bool owns_data;
  // Whether the elements lie in an arena's block.
  bool is_arena;
  // A PmlDtype.
  int dtype;
  // The first element, for reading. To write, call pml_tensor_writable.
  void *data;
} TensorC;

// Lends the contents until the buffer is freed. A zero byte follows them, which `size` does not
// count. `size` may be NULL.
PmlStatus pml_buffer_contents(const PmlBuffer *buffer, const char **contents, size_t *size);

// Frees a buffer.
PmlStatus pml_buffer_free(PmlBuffer *buffer);

// Frees a dataset. What was made from it stays valid.
PmlStatus pml_dataset_free(PmlDataset *dataset);

// The number of rows.
PmlStatus pml_dataset_rows(const PmlDataset *dataset, size_t *out);

// Its PmlMode.
PmlStatus pml_dataset_mode(const PmlDataset *dataset, int *out);

// JSON: `rows`; `columns` with the `name`, `type` and `nulls` of each; and the read's `guesses`
// and `warnings`, which a person should see.
PmlStatus pml_dataset_describe(const PmlDataset *dataset, PmlBuffer **out);

// One column as doubles, with NaN for a missing value.
PmlStatus pml_dataset_column(const PmlDataset *dataset, const char *name, TensorC **out);

// Switches the dataset to tensor mode, and gives the column `label` and, as (N, D) samples, all
// others. For samples alone, pass NULL as `label` and `labels`. Text is an error.
PmlStatus pml_dataset_tensors(PmlDataset *dataset,
                              const char *label,
                              TensorC **samples,
                              TensorC **labels);

// The rows as a JSON array of objects. A missing value is null, a date is ISO text, and an
// infinity is "inf" or "-inf".
PmlStatus pml_dataset_to_rows(const PmlDataset *dataset, PmlBuffer **out);

// Fills `out` with an Arrow stream of one batch, which keeps the cells alive until you release it.
PmlStatus pml_dataset_to_arrow(const PmlDataset *dataset, struct ArrowArrayStream *out);

// Reads CSV or Parquet from a file, a folder or a pattern. A CSV file of nothing but numbers goes
// straight into tensors, and any other into Arrow arrays. `options` are those of docs/data.md.
PmlStatus pml_dataset_read(const char *path, const char *options, PmlDataset **out);

// Reads the contents of such a file from memory.
PmlStatus pml_dataset_from_bytes(const void *bytes,
                                 size_t size,
                                 const char *options,
                                 PmlDataset **out);

// A table from a JSON array of objects. A key that a row lacks is a missing value. A column of
// strings gets the type that it would have in a CSV file. Options: `types` by column,
// `date_order`, and `infer_types` (false keeps strings as text).
PmlStatus pml_dataset_from_rows(const char *rows, const char *options, PmlDataset **out);

// Wraps float samples of shape (N, D) and N labels, which may be NULL, without a copy. The columns
// are named column_1 and so on, and label.
PmlStatus pml_dataset_from_tensors(const TensorC *samples, const TensorC *labels, PmlDataset **out);

// Drains an Arrow stream and releases it, also on failure. The arrays are validated, and those of
// a single batch are shared, so they must not change and may be released from any thread.
PmlStatus pml_dataset_from_arrow(struct ArrowArrayStream *stream, PmlDataset **out);

// A new table: `dataset` after a JSON array of steps, such as
// `[{"kind": "select", "columns": ["a", "b"]}, "drop_nulls"]`. docs/c.md lists them.
PmlStatus pml_dataset_apply(const PmlDataset *dataset, const char *steps, PmlDataset **out);

// The rows of `count` tables, whose columns are matched by name.
PmlStatus pml_dataset_stack(const PmlDataset *const *datasets, size_t count, PmlDataset **out);

// Holds out about `valid_fraction` of the rows. Options: `seed`, and `by`, which is "random",
// `{"stratified": COLUMN}`, `{"group": COLUMN}` or `{"time": COLUMN}`.
PmlStatus pml_dataset_split(const PmlDataset *dataset,
                            double valid_fraction,
                            const char *options,
                            PmlDataset **train,
                            PmlDataset **valid);

// Trains a classifier if `data` has classes, and else a regressor. It stops early on `validation`,
// which may be NULL. `settings` are those of docs/boosting.md.
PmlStatus pml_gbdt_fit(const PmlTrainingData *data,
                       const PmlTrainingData *validation,
                       const char *settings,
                       PmlGbdt **out);

// For each row of `samples`, a double, or the index of its likeliest class as an int32_t.
PmlStatus pml_gbdt_predict(const PmlGbdt *gbdt, const TensorC *samples, TensorC **out);

// A classifier's probabilities, as doubles of shape (N, classes).
PmlStatus pml_gbdt_probabilities(const PmlGbdt *gbdt, const TensorC *samples, TensorC **out);

// SHAP values, as doubles of shape (N, outputs, D + 1), with the base last. They add up to the raw
// score. There is one output, or with more than two classes one for each.
PmlStatus pml_gbdt_explain(const PmlGbdt *gbdt, const TensorC *samples, TensorC **out);

// JSON: `features`, `classes` (a count, or null), `trees`, `leaves`, each feature's `importance`
// by gain, and training's `rounds`, `best_score`, `settings` and `warnings`.
PmlStatus pml_gbdt_describe(const PmlGbdt *gbdt, PmlBuffer **out);

// Saves atomically to `folder`, which must be missing, empty or a PML model.
PmlStatus pml_gbdt_save(const PmlGbdt *gbdt, const char *folder);

// Loads what pml_gbdt_save wrote.
PmlStatus pml_gbdt_load(const char *folder, PmlGbdt **out);

// Frees boosted trees.
PmlStatus pml_gbdt_free(PmlGbdt *gbdt);

// The PML_ABI_VERSION of the library that was loaded.
uint32_t pml_abi_version(void);

// The text of this header, for languages that read declarations at run time.
const char *pml_header(void);

// The most threads that a large job uses: the count that was set, else PML_THREADS, else the CPUs
// that affinity and quota allow. A bad PML_THREADS fails this call and training, but not scoring.
PmlStatus pml_threads_count(size_t *out);

// Sets that count for the process, from 1 to 1024. With 1, no thread is started.
PmlStatus pml_threads_set_count(size_t count);

// The last layer's outputs, as floats of shape (N, outputs). Under a cross-entropy loss they are
// logits, which the operation "softmax" (or "sigmoid", for one output) turns into probabilities.
PmlStatus pml_network_predict(const PmlNetwork *network, const TensorC *samples, TensorC **out);

// JSON: `inputs`, `outputs` and `history`. That is null unless this handle came from a trainer, and
// has `best_epoch` and each epoch's `training_loss`, `validation_loss`, `learning_rates` and `scores`.
PmlStatus pml_network_describe(const PmlNetwork *network,
                               PmlBuffer **out);

// Saves atomically to `folder`, whose state.safetensors is then a PyTorch state_dict.
PmlStatus pml_network_save(const PmlNetwork *network, const char *folder);

// Loads what pml_network_save wrote.
PmlStatus pml_network_load(const char *folder, PmlNetwork **out);

// Frees a network.
PmlStatus pml_network_free(PmlNetwork *network);

// `settings` has the shape of a row as `input`, then `layers`, `loss` and `optimizer`; docs/c.md
// lists them. `weights` is NULL, or a file of starting weights named as in PyTorch. A layer that
// does not fit the one before is an error.
PmlStatus pml_sequential_new(const char *settings,
                             const PmlTensorFile *weights,
                             PmlSequential **out);

// The network without training: with the starting weights, or else those that `seed` draws.
PmlStatus pml_sequential_build(const PmlSequential *sequential, uint64_t seed, PmlNetwork **out);

// Frees a PmlSequential.
PmlStatus pml_sequential_free(PmlSequential *sequential);

// Settings: `epochs`, `batch_size`, `learning_rate`, `schedule`, `warm_up`, `shuffle`, `seed`,
// `patience` and `metric`.
PmlStatus pml_trainer_new(const char *settings, PmlTrainer **out);

// Trains on `data`, whose features must be finite. With `validation`, which may be NULL, the
// network is that of the best epoch.
PmlStatus pml_trainer_fit(const PmlTrainer *trainer,
                          const PmlSequential *sequential,
                          const PmlTrainingData *data,
                          const PmlTrainingData *validation,
                          PmlNetwork **out);

// Frees a trainer.
PmlStatus pml_trainer_free(PmlTrainer *trainer);

// Frees a pipeline.
PmlStatus pml_pipeline_free(PmlPipeline *pipeline);

// Starts to score a file, a folder or a pattern, as `pml predict` does. `options` are those of
// pml_dataset_read, where `keep` lists the columns to copy to the results.
PmlStatus pml_pipeline_predict_batches(const PmlPipeline *pipeline,
                                       const char *path,
                                       const char *options,
                                       PmlBatches **out);

// The next table of results, or NULL after the last.
PmlStatus pml_batches_next(PmlBatches *batches, PmlDataset **out);

// A JSON array of the warnings so far.
PmlStatus pml_batches_warnings(const PmlBatches *batches, PmlBuffer **out);

// Frees a PmlBatches.
PmlStatus pml_batches_free(PmlBatches *batches);

// JSON: the keys of `pml inspect --json`, such as `target`, `columns`, `settings`, `choices` and
// `warnings`, which a person should see. For trees each column has its `importance`, and
// `validation` holds only scores.
PmlStatus pml_pipeline_describe(const PmlPipeline *pipeline, PmlBuffer **out);

// A JSON array of the labels, with the type that they had in training and in the order of the
// probabilities. It is empty for regression.
PmlStatus pml_pipeline_classes(const PmlPipeline *pipeline, PmlBuffer **out);

// The label of one class, as plain text.
PmlStatus pml_pipeline_class_name(const PmlPipeline *pipeline, size_t index, PmlBuffer **out);

// Hexadecimal digits that are equal for equal pipelines, before a save and after a load.
PmlStatus pml_pipeline_fingerprint(const PmlPipeline *pipeline, PmlBuffer **out);

// Scores `dataset` against its column of the target's name. JSON: `rows`, and each score that has
// a meaning, such as `rmse`, `pinball_loss` or `recall`. If there are any, as for a model that does
// not beat a constant guess, it also has a list of `warnings`.
PmlStatus pml_pipeline_evaluate(const PmlPipeline *pipeline,
                                const PmlDataset *dataset,
                                PmlBuffer **out);

// A table of the SHAP values of boosted trees: `base`, then each used column's contribution. With
// more than two classes, each row gets a row for each class, named in a first column `class`.
PmlStatus pml_pipeline_explain(const PmlPipeline *pipeline,
                               const PmlDataset *dataset,
                               PmlDataset **out);

// The page of `pml report` for `dataset`, as HTML. `target` names the column that holds the truth,
// or is NULL for the one that the model was trained on.
PmlStatus pml_pipeline_report(const PmlPipeline *pipeline,
                              const PmlDataset *dataset,
                              const char *target,
                              PmlBuffer **out);

// Saves atomically to `folder`, which must be missing, empty or a PML model.
PmlStatus pml_pipeline_save(const PmlPipeline *pipeline, const char *folder);

// Loads and validates a copy of the pipeline in `folder`.
PmlStatus pml_pipeline_load(const char *folder, PmlPipeline **out);

// Like pml_pipeline_load, but the process keeps the pipelines of the 32 folders used last. Each
// call reads config.json, and loads the rest only if the model was replaced. Free the handle as usual.
PmlStatus pml_pipeline_load_cached(const char *folder,
                                   PmlPipeline **out);

// Lets go of the kept pipelines. Their handles stay valid.
PmlStatus pml_pipeline_clear_cache(void);

// The whole pipeline in one buffer, for a database.
PmlStatus pml_pipeline_to_bytes(const PmlPipeline *pipeline, PmlBuffer **out);

// Loads what pml_pipeline_to_bytes gave.
PmlStatus pml_pipeline_from_bytes(const void *bytes, size_t size, PmlPipeline **out);

// Reads a LightGBM or XGBoost model. Options, as in docs/import.md: `names`, `levels` by column,
// `all_rounds` and `missing`.
PmlStatus pml_pipeline_import(const char *path, const char *options, PmlPipeline **out);

// Learns to predict the column `target` from the others. It stops early on `validation`, which may
// be NULL. `settings` are those of `pml train`.
PmlStatus pml_pipeline_fit(const PmlDataset *dataset,
                           const char *target,
                           const PmlDataset *validation,
                           const char *settings,
                           PmlPipeline **out);

// Repeats the whole training on `folds` folds. JSON: `folds` with the scores of each, and under the
// name of each score its `mean` and `std`.
PmlStatus pml_pipeline_cross_validate(const PmlDataset *dataset,
                                      const char *target,
                                      size_t folds,
                                      const char *settings,
                                      PmlBuffer **out);

// Like pml_dataset_read, for rows to score: the needed columns, with the types of training, and
// the target if it is there.
PmlStatus pml_pipeline_read(const PmlPipeline *pipeline,
                            const char *path,
                            const char *options,
                            PmlDataset **out);

// Scores a table. Columns are bound by name: others are passed over, and a missing one is an error.
PmlStatus pml_pipeline_predict(const PmlPipeline *pipeline,
                               const PmlDataset *dataset,
                               PmlPredictions **out);

// Scores one row on this thread, to the same bits as in a table. It must have every needed column.
PmlStatus pml_pipeline_predict_row(const PmlPipeline *pipeline,
                                   const PmlRow *row,
                                   PmlPredictions **out);

// The same for each of a JSON array of objects. A string may spell a number or an ISO date, and
// null or "" is a missing value.
PmlStatus pml_pipeline_predict_rows(const PmlPipeline *pipeline,
                                    const char *rows,
                                    PmlPredictions **out);

// The number of rows, and of classes, which is 0 for regression.
PmlStatus pml_predictions_shape(const PmlPredictions *predictions, size_t *rows, size_t *classes);

// Copies a regression's number for each row. `capacity` counts the values that `out` has room for.
PmlStatus pml_predictions_values(const PmlPredictions *predictions, double *out, size_t capacity);

// Copies the index of each row's predicted class, which honours the setting `threshold`.
PmlStatus pml_predictions_classes(const PmlPredictions *predictions, size_t *out, size_t capacity);

// Copies each class's probability, a row at a time: rows times classes values.
PmlStatus pml_predictions_probabilities(const PmlPredictions *predictions,
                                        double *out,
                                        size_t capacity);

// A JSON array of what training had never seen: for each such `column`, the rows with an `unseen`
// category, with `new_gaps`, and with a number that was `clipped`. Where they are not 0, it also
// counts `out_of_range`, `other_unit`, `other_offset`, `unreadable` and `raw_durations`.
PmlStatus pml_predictions_tolerated(const PmlPredictions *predictions, PmlBuffer **out);

// The same in words: a JSON array with a warning for each such column, which quotes a cell.
PmlStatus pml_predictions_warnings(const PmlPredictions *predictions, PmlBuffer **out);

// The number of warnings, which is 0 if every cell was like those of training.
PmlStatus pml_predictions_warning_count(const PmlPredictions *predictions, size_t *count);

// Frees predictions.
PmlStatus pml_predictions_free(PmlPredictions *predictions);

// A row with no cells.
PmlStatus pml_row_new(PmlRow **out);

// Sets a cell to a number. NaN is a missing value.
PmlStatus pml_row_set_number(PmlRow *row, const char *column, double value);

// Sets a cell to a whole number, or to 0 or 1 for a boolean.
PmlStatus pml_row_set_integer(PmlRow *row, const char *column, int64_t value);

// Sets a cell to text, which may spell a number or an ISO date. NULL is a missing value.
PmlStatus pml_row_set_text(PmlRow *row, const char *column, const char *value);

// Frees a row.
PmlStatus pml_row_free(PmlRow *row);

// Why the latest failed call on this thread failed, or "". Valid until its next failed call.
const char *pml_last_error(void);

// The same failure as a JSON object: its `kind`, and its `file`, `line`, `row` and `column`, which
// may be null. Lines and rows count from 1.
const char *pml_last_error_details(void);

// A tensor of zeros. `shape` has `ndim` lengths; with none it may be NULL, for a single number.
PmlStatus pml_tensor_zeros(int dtype, const int64_t *shape, size_t ndim, TensorC **out);

// A tensor with `value` everywhere. An integer dtype must hold it exactly.
PmlStatus pml_tensor_full(int dtype,
                          const int64_t *shape,
                          size_t ndim,
                          double value,
                          TensorC **out);

// A copy of row-major elements. `byte_size` must be exactly what the dtype and the shape need.
PmlStatus pml_tensor_from_buffer(int dtype,
                                 const int64_t *shape,
                                 size_t ndim,
                                 const void *data,
                                 size_t byte_size,
                                 TensorC **out);

// An arena whose first block has `bytes` bytes. It grows to what a round needs.
PmlStatus pml_arena_new(size_t bytes, PmlArena **out);

// A tensor of zeros in the arena. Free it like any other.
PmlStatus pml_arena_zeros(PmlArena *arena,
                          int dtype,
                          const int64_t *shape,
                          size_t ndim,
                          TensorC **out);

// A row-major copy of `tensor` in the arena.
PmlStatus pml_arena_copy(PmlArena *arena, const TensorC *tensor, TensorC **out);

// Starts a round that reuses the block. If one of its tensors is still alive, that tensor keeps
// the block and the arena takes a new one.
PmlStatus pml_arena_reset(PmlArena *arena);

// Frees an arena. Its tensors stay valid.
PmlStatus pml_arena_free(PmlArena *arena);

// Saves `count` named tensors, atomically. `metadata` is a JSON object of strings, or NULL.
PmlStatus pml_tensor_file_save(const char *path,
                               const char *const *names,
                               const TensorC *const *tensors,
                               size_t count,
                               const char *metadata);

// Opens a file whose tensors are copied when they are asked for.
PmlStatus pml_tensor_file_open(const char *path, PmlTensorFile **out);

// Maps a file, so that its tensors are not copied. While any of them lives, the file must not be
// written to or truncated, as `cp` onto it would; a save by PML is safe.
PmlStatus pml_tensor_file_map(const char *path, PmlTensorFile **out);

// JSON: `metadata`, and `tensors` with the `name`, `dtype` and `shape` of each.
PmlStatus pml_tensor_file_describe(const PmlTensorFile *file, PmlBuffer **out);

// One tensor. Half-precision floats are copied to PML_DTYPE_F32, which is exact.
PmlStatus pml_tensor_file_get(const PmlTensorFile *file, const char *name, TensorC **out);

// Frees a file's handle. Its tensors stay valid.
PmlStatus pml_tensor_file_free(PmlTensorFile *file);

// Copies the elements in row-major order. `dtype` must be the tensor's, and `capacity`, in bytes,
// at least its byte_size.
PmlStatus pml_tensor_read(const TensorC *tensor, int dtype, void *out, size_t capacity);

// Gives the elements in row-major order for writing; `dtype` must be the tensor's. Shared, mapped
// or strided elements are copied first, which updates the struct. Write only until you next pass
// this tensor to the library.
PmlStatus pml_tensor_writable(TensorC *tensor, int dtype, void **out);

// Frees a tensor. Its views stay valid.
PmlStatus pml_tensor_free(TensorC *tensor);

// A function of each element: "neg", "abs", "relu", "sqrt", "exp", "log", "tanh", "sigmoid",
// "erf", "not", "is_nan" or "is_finite".
PmlStatus pml_tensor_unary(const char *operation, const TensorC *tensor, TensorC **out);

// "add", "sub", "mul", "div", "pow", "maximum", "minimum", "equal", "not_equal", "less",
// "less_equal", "greater", "greater_equal", "and", "or" or "xor". The two must have one dtype, and
// broadcast as in NumPy.
PmlStatus pml_tensor_binary(const char *operation,
                            const TensorC *left,
                            const TensorC *right,
                            TensorC **out);

// Overwrites `target`: "assign", "add", "sub", "mul", "div", "pow", "maximum" or "minimum". Shared
// or mapped elements are copied first, so no other tensor changes.
PmlStatus pml_tensor_update(const char *operation, TensorC *target, const TensorC *other);

// "sum", "mean", "min", "max", "argmin", "argmax", "any", "all" or "log_sum_exp" over `count`
// axes, or over all if `count` is 0. With `keep_axes` they stay, with length 1.
PmlStatus pml_tensor_reduce(const char *operation,
                            const TensorC *tensor,
                            const int64_t *axes,
                            size_t count,
                            bool keep_axes,
                            TensorC **out);

// "softmax", "log_softmax", "sort", "argsort", "cumsum" or "flip" along one axis.
PmlStatus pml_tensor_along(const char *operation,
                           const TensorC *tensor,
                           int64_t axis,
                           TensorC **out);

// The matrix product of two float tensors, as in NumPy.
PmlStatus pml_tensor_matmul(const TensorC *left, const TensorC *right, TensorC **out);

// Overwrites `target` with the matrix product, as pml_tensor_update does.
PmlStatus pml_tensor_matmul_into(const TensorC *left, const TensorC *right, TensorC *target);

// A view of every `step`-th index of `axis` from `start` up to `end`. Negative axes and indices
// count from the end, in every function. A view copies nothing and keeps its storage alive.
PmlStatus pml_tensor_slice(const TensorC *tensor,
                           int64_t axis,
                           int64_t start,
                           int64_t end,
                           size_t step,
                           TensorC **out);

// A view of one index of `axis`, without that axis.
PmlStatus pml_tensor_select(const TensorC *tensor, int64_t axis, int64_t index, TensorC **out);

// A view with two axes swapped.
PmlStatus pml_tensor_transpose(const TensorC *tensor, int64_t first, int64_t second, TensorC **out);

// A view under another shape. Fails where that would need a copy.
PmlStatus pml_tensor_view(const TensorC *tensor, const int64_t *shape, size_t ndim, TensorC **out);

// A row-major copy.
PmlStatus pml_tensor_copy(const TensorC *tensor, TensorC **out);

// The elements as another dtype. Floats truncate and saturate to integers, and NaN becomes 0.
PmlStatus pml_tensor_cast(const TensorC *tensor, int dtype, TensorC **out);

// `count` tensors joined along `axis`.
PmlStatus pml_tensor_concatenate(const TensorC *const *tensors,
                                 size_t count,
                                 int64_t axis,
                                 TensorC **out);

// Float samples of shape (N, D), N targets, and N weights or NULL. The option `classes` makes the
// targets class indices below that count. `category_counts` gives each feature's number of
// categories, or 0 for a number.
PmlStatus pml_training_data_new(const TensorC *samples,
                                const TensorC *target,
                                const TensorC *weights,
                                const char *options,
                                PmlTrainingData **out);

// Frees training data.
PmlStatus pml_training_data_free(PmlTrainingData *data);

#endif  /* PML_H */
