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

// Training that runs on a thread of its own. Follow it with pml_job_next, and then take its result.
// Freeing it cancels it.
typedef struct PmlJob PmlJob;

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

// A part of a saved model: settings, tensors, blobs and child parts, each under a key. It also
// carries named tensors, such as a network's weights. docs/format.md has the rules.
typedef struct PmlState PmlState;

// An open safetensors file.
typedef struct PmlTensorFile PmlTensorFile;

// The settings of a run.
typedef struct PmlTrainer PmlTrainer;

// Samples with their target, for pml_gbdt_fit and pml_trainer_fit.
typedef struct PmlTrainingData PmlTrainingData;

// Binned samples to grow trees on, for a boosting loop of your own.
typedef struct PmlTreeLearner PmlTreeLearner;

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

// A JSON array with an object for each column, as in `pml inspect --json`: its `name`, `type`, `nulls`,
// `min` and `max`, and its `quantiles` or `commonest` levels.
PmlStatus pml_dataset_summary(const PmlDataset *dataset,
                              PmlBuffer **out);

// One column as doubles, with NaN for a missing value.
PmlStatus pml_dataset_column(const PmlDataset *dataset, const char *name, TensorC **out);

// The distinct values of a column, as a JSON array in the order of a classifier's probabilities.
PmlStatus pml_dataset_classes(const PmlDataset *dataset, const char *name, PmlBuffer **out);

// Each row's index among the classes that the same column has in `reference`, as doubles.
PmlStatus pml_dataset_class_indices(const PmlDataset *dataset,
                                    const char *name,
                                    const PmlDataset *reference,
                                    TensorC **out);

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

// Reads a table from a file, a folder or a pattern. A CSV file of nothing but numbers goes
// straight into tensors, and any other into Arrow arrays. `options` are those of docs/data.md.
PmlStatus pml_dataset_read(const char *path, const char *options, PmlDataset **out);

// Reads the contents of such a file from memory.
PmlStatus pml_dataset_from_bytes(const void *bytes,
                                 size_t size,
                                 const char *options,
                                 PmlDataset **out);

// A table from a JSON array of objects. A key that a row lacks is a missing value. A column of
// strings gets the type that it would have in a CSV file. Options: `types` by column,
// `date_order`, and `infer_types` (false keeps strings as text). `columns` lists the only keys to take,
// and each row must then have them all, unless `missing_keys_as_gaps` is set.
PmlStatus pml_dataset_from_rows(const char *rows,
                                const char *options,
                                PmlDataset **out);

// Wraps float samples of shape (N, D) and N labels, which may be NULL, without a copy. The columns
// are named column_1 and so on, and label.
PmlStatus pml_dataset_from_tensors(const TensorC *samples, const TensorC *labels, PmlDataset **out);

// Drains an Arrow stream and releases it, also on failure. The arrays are validated, and those of
// a single batch are shared, so they must not change and may be released from any thread.
PmlStatus pml_dataset_from_arrow(struct ArrowArrayStream *stream, PmlDataset **out);

// A new table: `dataset` after a JSON array of steps, such as
// `[{"kind": "select", "columns": ["a", "b"]}, "drop_nulls"]`. docs/c.md lists them.
PmlStatus pml_dataset_apply(const PmlDataset *dataset, const char *steps, PmlDataset **out);

// `dataset` with the columns of `other`, each in place of any of its name.
PmlStatus pml_dataset_with_columns(const PmlDataset *dataset,
                                   const PmlDataset *other,
                                   PmlDataset **out);

// The rows of `count` tables, whose columns are matched by name.
PmlStatus pml_dataset_stack(const PmlDataset *const *datasets, size_t count, PmlDataset **out);

// Holds out about `valid_fraction` of the rows. Options: `seed`, and `by`, which is "random",
// `{"stratified": COLUMN}`, `{"group": COLUMN}` or `{"time": COLUMN}`.
PmlStatus pml_dataset_split(const PmlDataset *dataset,
                            double valid_fraction,
                            const char *options,
                            PmlDataset **train,
                            PmlDataset **valid);

// Divides a file, a folder or a pattern of any size into the files `train` and `test`, as `pml split`
// does. Options: those of pml_dataset_split, `test_share` (0.2) and `spreadsheet`. `reading` has those of
// pml_dataset_read. JSON: `train_rows`, `test_rows` and `warnings`.
PmlStatus pml_split_file(const char *path,
                         const char *train,
                         const char *test,
                         const char *options,
                         const char *reading,
                         PmlBuffer **out);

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

// What pml_gbdt_save would write, to be saved inside another part.
PmlStatus pml_gbdt_to_state(const PmlGbdt *gbdt, PmlState **out);

// Builds and validates boosted trees from such a part.
PmlStatus pml_gbdt_from_state(const PmlState *state, PmlGbdt **out);

// Frees boosted trees.
PmlStatus pml_gbdt_free(PmlGbdt *gbdt);

// Waits for the job's next step. At its end `is_running` turns false, and the status is the job's.
PmlStatus pml_job_next(PmlJob *job, bool *is_running);

// What that step reports: `done` of at most `total` rounds or epochs, and the validation `score` or
// NaN. `stage` is in words for a person, and lasts until the next step. Any of them may be NULL.
PmlStatus pml_job_progress(const PmlJob *job,
                           const char **stage,
                           size_t *done,
                           size_t *total,
                           double *score);

// What that step asks of a foreign layer, or NULL if it reports progress. docs/c.md has the forms.
PmlStatus pml_job_request(const PmlJob *job, PmlState **out);

// Answers that request.
PmlStatus pml_job_reply(const PmlJob *job, const PmlState *answer);

// Takes the result of pml_job_fit_pipeline.
PmlStatus pml_job_pipeline(PmlJob *job, PmlPipeline **out);

// Takes the result of pml_job_cross_validate.
PmlStatus pml_job_scores(PmlJob *job, PmlBuffer **out);

// Takes the result of pml_job_fit_gbdt.
PmlStatus pml_job_gbdt(PmlJob *job, PmlGbdt **out);

// Takes the result of pml_job_fit_network.
PmlStatus pml_job_network(PmlJob *job, PmlNetwork **out);

// Frees a job. One that still runs is cancelled, which waits for its current round or epoch.
PmlStatus pml_job_free(PmlJob *job);

// Starts pml_pipeline_fit as a job. With `start`, which may be NULL, it keeps that pipeline's
// transformers and trees, and adds more trees.
PmlStatus pml_job_fit_pipeline(const PmlDataset *dataset,
                               const char *target,
                               const PmlDataset *validation,
                               const PmlPipeline *start,
                               const char *settings,
                               PmlJob **out);

// Starts pml_pipeline_cross_validate as a job.
PmlStatus pml_job_cross_validate(const PmlDataset *dataset,
                                 const char *target,
                                 size_t folds,
                                 const char *settings,
                                 PmlJob **out);

// Starts pml_gbdt_fit as a job. With `start`, which may be NULL, it adds to those trees.
PmlStatus pml_job_fit_gbdt(const PmlTrainingData *data,
                           const PmlTrainingData *validation,
                           const PmlGbdt *start,
                           const char *settings,
                           PmlJob **out);

// Starts pml_trainer_fit as a job. Only this way can a network have foreign layers.
PmlStatus pml_job_fit_network(const PmlTrainer *trainer,
                              const PmlSequential *sequential,
                              const PmlTrainingData *data,
                              const PmlTrainingData *validation,
                              PmlJob **out);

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

// Like pml_network_load, but the weights stay in their file: see pml_pipeline_open.
PmlStatus pml_network_load_mapped(const char *folder, PmlNetwork **out);

// What pml_network_save would write, to be saved inside another part. Its tensors are the weights.
PmlStatus pml_network_to_state(const PmlNetwork *network, PmlState **out);

// Builds and validates a network from such a part.
PmlStatus pml_network_from_state(const PmlState *state, PmlNetwork **out);

// Frees a network.
PmlStatus pml_network_free(PmlNetwork *network);

// A network from the `input` and `layers` of pml_sequential_new, with the tensors of `weights`. If
// that is NULL, the setting `seed` draws them.
PmlStatus pml_network_new(const char *settings, const PmlState *weights, PmlNetwork **out);

// Its weights, named and shaped as in PyTorch.
PmlStatus pml_network_weights(const PmlNetwork *network, PmlState **out);

// The outputs for a batch, as floats. In `training`, dropout draws from `seed`, and batch
// normalisation reads the batch.
PmlStatus pml_network_forward(const PmlNetwork *network,
                              const TensorC *input,
                              bool training,
                              uint64_t seed,
                              TensorC **out);

// Takes the gradient of what pml_network_forward gave in training for `input` and `seed`. The result
// has the tensor `input_gradient`, and the children `gradients` and `statistics`. The latter holds
// the next value of each weight that a layer tracks by itself, such as a running mean.
PmlStatus pml_network_backward(const PmlNetwork *network,
                               const TensorC *input,
                               const TensorC *output_gradient,
                               uint64_t seed,
                               PmlState **out);

// `settings` has the shape of a row as `input`, then `layers`, `loss` and `optimizer`; docs/c.md
// lists them. `weights` is NULL, or a file of starting weights named as in PyTorch. A layer that
// does not fit the one before is an error.
PmlStatus pml_sequential_new(const char *settings,
                             const PmlTensorFile *weights,
                             PmlSequential **out);

// A copy of `sequential` that starts from the tensors of `weights`.
PmlStatus pml_sequential_with_weights(const PmlSequential *sequential,
                                      const PmlState *weights,
                                      PmlSequential **out);

// The network without training: with the starting weights, or else those that `seed` draws.
PmlStatus pml_sequential_build(const PmlSequential *sequential, uint64_t seed, PmlNetwork **out);

// Frees a PmlSequential.
PmlStatus pml_sequential_free(PmlSequential *sequential);

// Settings: `epochs`, `batch_size`, `learning_rate`, `schedule`, `warm_up`, `shuffle`, `seed`,
// `patience` and `metric`. `checkpoint` names a folder that is written after each epoch, and `resume`
// goes on from there.
PmlStatus pml_trainer_new(const char *settings,
                          PmlTrainer **out);

// Trains on `data`, whose features must be finite. With `validation`, which may be NULL, the
// network is that of the best epoch.
PmlStatus pml_trainer_fit(const PmlTrainer *trainer,
                          const PmlSequential *sequential,
                          const PmlTrainingData *data,
                          const PmlTrainingData *validation,
                          PmlNetwork **out);

// Frees a trainer.
PmlStatus pml_trainer_free(PmlTrainer *trainer);

// The same pipeline with other options for scoring. `strict` makes cells unlike those of training
// errors, and `missing_keys_as_gaps` takes a key that a row lacks as a missing value. `interval`, such
// as 0.9, gives each prediction bounds or a set of classes, and `threshold` is the probability from
// which the positive class is predicted. `target` chooses one of several, and `query` names the column
// of a ranker's queries.
PmlStatus pml_pipeline_with_options(const PmlPipeline *pipeline,
                                    const char *options,
                                    PmlPipeline **out);

// Frees a pipeline.
PmlStatus pml_pipeline_free(PmlPipeline *pipeline);

// Scores `dataset` against its column of the target's name. JSON: `rows`, and each score that has
// a meaning, such as `rmse`, `pinball_loss` or `recall`. If there are any, as for a model that does
// not beat a constant guess, it also has a list of `warnings`. For a model with no target or with
// several, it is the object of pml_pipeline_evaluate_with.
PmlStatus pml_pipeline_evaluate(const PmlPipeline *pipeline,
                                const PmlDataset *dataset,
                                PmlBuffer **out);

// How much the loss on `dataset` rises when each column is shuffled, as `pml eval --importance` gives
// it. JSON: an array of the used columns, each with its `name` and `importance`.
PmlStatus pml_pipeline_permutation_importance(const PmlPipeline *pipeline,
                                              const PmlDataset *dataset,
                                              uint64_t seed,
                                              PmlBuffer **out);

// A table of SHAP values: `base`, then each used column's contribution. With more than
// two classes, each row gets a row for each class, named in a first column `class`.
PmlStatus pml_pipeline_explain(const PmlPipeline *pipeline,
                               const PmlDataset *dataset,
                               PmlDataset **out);

// A table of each row's prediction and its `top` strongest reasons, as `pml explain --top` writes it.
PmlStatus pml_pipeline_reasons(const PmlPipeline *pipeline,
                               const PmlDataset *dataset,
                               size_t top,
                               PmlDataset **out);

// pml_pipeline_evaluate_with on a file, a folder or a pattern, which is read a batch at a time. `reading`
// has the options of pml_dataset_read. The JSON's `warnings` include those of reading and of the cells.
PmlStatus pml_pipeline_evaluate_file(const PmlPipeline *pipeline,
                                     const char *path,
                                     const char *options,
                                     const char *reading,
                                     PmlBuffer **out);

// Evaluates in depth. JSON: the object of `pml eval --json`. Options: `cost`, such as "fp=1,fn=5"; `by`, a
// column whose values make the `segments`; and `target`, `weight` and `drop_missing_target`.
PmlStatus pml_pipeline_evaluate_with(const PmlPipeline *pipeline,
                                     const PmlDataset *dataset,
                                     const char *options,
                                     PmlBuffer **out);

// Scores `count` pipelines on `dataset`, each against the first. `names` is a JSON array with a name
// for each. JSON: the object of `pml compare --json`.
PmlStatus pml_pipeline_compare(const PmlPipeline *const *pipelines,
                               size_t count,
                               const char *names,
                               const PmlDataset *dataset,
                               PmlBuffer **out);

// Compares `dataset`, which needs no target, with the training rows. JSON: the object of
// `pml drift --json`.
PmlStatus pml_pipeline_drift(const PmlPipeline *pipeline,
                             const PmlDataset *dataset,
                             PmlBuffer **out);

// The same for a file, a folder or a pattern of any size. `options` are those of pml_dataset_read.
PmlStatus pml_pipeline_drift_of_files(const PmlPipeline *pipeline,
                                      const char *path,
                                      const char *options,
                                      PmlBuffer **out);

// The page of `pml report` for `dataset`, as HTML. `target` names the column that holds the truth,
// or is NULL for the one that the model was trained on. Without that one, the page has no scores.
PmlStatus pml_pipeline_report(const PmlPipeline *pipeline,
                              const PmlDataset *dataset,
                              const char *target,
                              PmlBuffer **out);

// The same with options: `target`, and `cost` as in pml_pipeline_evaluate_with.
PmlStatus pml_pipeline_report_with(const PmlPipeline *pipeline,
                                   const PmlDataset *dataset,
                                   const char *options,
                                   PmlBuffer **out);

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
// probabilities. For clustering it has the clusters' indices, and for other tasks it is empty.
PmlStatus pml_pipeline_classes(const PmlPipeline *pipeline, PmlBuffer **out);

// The label of one class, as plain text.
PmlStatus pml_pipeline_class_name(const PmlPipeline *pipeline, size_t index, PmlBuffer **out);

// Hexadecimal digits that are equal for equal pipelines, before a save and after a load.
PmlStatus pml_pipeline_fingerprint(const PmlPipeline *pipeline, PmlBuffer **out);

// Saves atomically to `folder`, which must be missing, empty or a PML model.
PmlStatus pml_pipeline_save(const PmlPipeline *pipeline, const char *folder);

// Loads and validates a copy of the pipeline in `folder`.
PmlStatus pml_pipeline_load(const char *folder, PmlPipeline **out);

// Like pml_pipeline_load, but the process keeps the pipelines of the 32 folders used last. Each
// call reads config.json, and loads the rest only if the model was replaced. Free the handle as usual.
PmlStatus pml_pipeline_load_cached(const char *folder,
                                   PmlPipeline **out);

// Loads a pipeline under options, each of which is false unless it is set:
//
// - `cache` keeps it, as pml_pipeline_load_cached does.
// - `mapped` leaves its trees and weights in their files, so that processes share one copy. While it
//   lives, they must not be written to or truncated, as `cp` onto them would; a save by PML is safe.
// - `foreign` accepts one with foreign parts, which you must then run.
PmlStatus pml_pipeline_open(const char *folder,
                            const char *options,
                            PmlPipeline **out);

// Lets go of the kept pipelines. Their handles stay valid.
PmlStatus pml_pipeline_clear_cache(void);

// The whole pipeline in one buffer, for a database.
PmlStatus pml_pipeline_to_bytes(const PmlPipeline *pipeline, PmlBuffer **out);

// Loads what pml_pipeline_to_bytes gave.
PmlStatus pml_pipeline_from_bytes(const void *bytes, size_t size, PmlPipeline **out);

// Reads a LightGBM, XGBoost or CatBoost model. Options, as in docs/import.md: `names`, `levels` by
// column, `targets`, `all_rounds` and `missing`.
PmlStatus pml_pipeline_import(const char *path, const char *options, PmlPipeline **out);

// The pipeline in the `format` "onnx" or "lightgbm", and as a JSON list the `warnings` on how to use
// that file. `warnings` may be NULL.
PmlStatus pml_pipeline_export(const PmlPipeline *pipeline,
                              const char *format,
                              PmlBuffer **file,
                              PmlBuffer **warnings);

// Learns to predict the column `target` from the others. It stops early on `validation`, which may
// be NULL. `settings` are those of `pml train`. `target` is NULL for a task that has none, and for several
// targets, which the setting `targets` lists.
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

// Like pml_pipeline_fit, but leaves the estimator to you. `rows` has the children `training` and
// perhaps `validation`, each with the arguments of pml_training_data_new under their names. Features
// `for_network` are finite and scaled.
PmlStatus pml_pipeline_prepare(const PmlDataset *dataset,
                               const char *target,
                               const PmlDataset *validation,
                               const char *settings,
                               bool for_network,
                               PmlPipeline **pipeline,
                               PmlState **rows);

// What the pipeline's estimator is given for `dataset`, as doubles of shape (N, features).
PmlStatus pml_pipeline_features(const PmlPipeline *pipeline,
                                const PmlDataset *dataset,
                                TensorC **out);

// A prepared pipeline that can predict and evaluate one table: that for whose features your estimator
// gave `outputs`. They are a number for each row, or each class's probability.
PmlStatus pml_pipeline_with_outputs(const PmlPipeline *pipeline,
                                    const TensorC *outputs,
                                    PmlPipeline **out);

// A prepared pipeline with a network as its estimator, which gives the target or a logit for each
// class. The result is like any other pipeline.
PmlStatus pml_pipeline_with_network(const PmlPipeline *pipeline,
                                    const PmlNetwork *network,
                                    PmlPipeline **out);

// The pipeline with the state of your `transformers` and your `estimator`, to be saved with it.
// Either may be NULL. pml_pipeline_load refuses such a pipeline.
PmlStatus pml_pipeline_with_foreign_parts(const PmlPipeline *pipeline,
                                          const PmlState *transformers,
                                          const PmlState *estimator,
                                          PmlPipeline **out);

// Gives those two back, with NULL for one that it lacks.
PmlStatus pml_pipeline_foreign_parts(const PmlPipeline *pipeline,
                                     PmlState **transformers,
                                     PmlState **estimator);

// What pml_pipeline_save would write, to be saved inside another part.
PmlStatus pml_pipeline_to_state(const PmlPipeline *pipeline, PmlState **out);

// Builds and validates a pipeline from such a part. If it has foreign parts, you must run them.
PmlStatus pml_pipeline_from_state(const PmlState *state, PmlPipeline **out);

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

// The same for rows that come by column, which spares their numbers the way through text. `numbers`
// has doubles of shape (D, N), with NaN for a missing value, and `names` is a JSON array of D names.
// `others` is a JSON object with an array of N cells for each other column.
PmlStatus pml_pipeline_predict_columns(const PmlPipeline *pipeline,
                                       const char *names,
                                       const TensorC *numbers,
                                       const char *others,
                                       PmlPredictions **out);

// The number of rows, and of classes, which is 0 unless the model is a classifier.
PmlStatus pml_predictions_shape(const PmlPredictions *predictions, size_t *rows, size_t *classes);

// All that was predicted, as a table with the columns of `pml predict`.
PmlStatus pml_predictions_table(const PmlPredictions *predictions, PmlDataset **out);

// Copies each row's number: that of a regression, or its score in a ranking or as an anomaly. `capacity` counts the values that `out` has room for.
PmlStatus pml_predictions_values(const PmlPredictions *predictions,
                                 double *out,
                                 size_t capacity);

// Copies the index of each row's predicted class, which honours the setting `threshold`; or of its cluster.
PmlStatus pml_predictions_classes(const PmlPredictions *predictions,
                                  size_t *out,
                                  size_t capacity);

// Copies each class's probability, a row at a time: rows times classes values.
PmlStatus pml_predictions_probabilities(const PmlPredictions *predictions,
                                        double *out,
                                        size_t capacity);

// How many values a row has: of `quantiles`, and of its `interval`, which is 2 bounds or a flag for
// each class. Either is 0 if there are none.
PmlStatus pml_predictions_range_shape(const PmlPredictions *predictions,
                                      size_t *quantiles,
                                      size_t *interval);

// Copies each row's lower and upper bound, under the option `interval`: 2 times rows values.
PmlStatus pml_predictions_bounds(const PmlPredictions *predictions, double *out, size_t capacity);

// Copies whether each class is in each row's set, under the option `interval`: rows times classes
// values.
PmlStatus pml_predictions_sets(const PmlPredictions *predictions, bool *out, size_t capacity);

// Copies each row's quantiles, ascending, for a model of several: rows times quantiles values.
PmlStatus pml_predictions_quantiles(const PmlPredictions *predictions,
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

// Searches as `pml tune` does, with `settings` fixed, and judges on `validation` unless that is NULL.
// Options: `trials`, `space`, and `log`, a file of trials from which a second call goes on. It gives the
// best pipeline, and in `found` JSON: its `settings`, and the `trials`.
PmlStatus pml_pipeline_tune(const PmlDataset *dataset,
                            const char *target,
                            const PmlDataset *validation,
                            const char *settings,
                            const char *options,
                            PmlPipeline **out,
                            PmlBuffer **found);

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

// A part that has nothing but its `settings` yet.
PmlStatus pml_state_new(const char *kind, uint32_t version, const char *settings, PmlState **out);

// Adds a tensor, or replaces the one of that key. Its elements are shared.
PmlStatus pml_state_set_tensor(PmlState *state, const char *key, const TensorC *tensor);

// The same for a copy of some bytes.
PmlStatus pml_state_set_blob(PmlState *state, const char *key, const void *bytes, size_t size);

// The same for a copy of another part.
PmlStatus pml_state_set_child(PmlState *state, const char *key, const PmlState *child);

// JSON: `kind`, `version`, `settings`, and the keys of its `tensors`, `blobs` and `children`.
PmlStatus pml_state_describe(const PmlState *state, PmlBuffer **out);

// One of its tensors.
PmlStatus pml_state_tensor(const PmlState *state, const char *key, TensorC **out);

// One of its blobs.
PmlStatus pml_state_blob(const PmlState *state, const char *key, PmlBuffer **out);

// One of its children.
PmlStatus pml_state_child(const PmlState *state, const char *key, PmlState **out);

// Saves atomically to `folder`, which must be missing, empty or a PML model.
PmlStatus pml_state_save(const PmlState *state, const char *folder);

// Reads any model folder, and checks its checksums. For `mapped`, see pml_pipeline_open.
PmlStatus pml_state_load(const char *folder, bool mapped, PmlState **out);

// Reads what pml_pipeline_to_bytes gave.
PmlStatus pml_state_from_bytes(const void *bytes, size_t size, PmlState **out);

// Frees a part. What was taken from it stays valid.
PmlStatus pml_state_free(PmlState *state);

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

// Whether the elements lie in a mapped file.
PmlStatus pml_tensor_is_mapped(const TensorC *tensor, bool *out);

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

// Bins float samples of shape (N, D). `category_counts` is NULL, or a JSON array of each feature's
// number of categories, with 0 for a number. `settings` are those of docs/boosting.md that shape a tree.
PmlStatus pml_tree_learner_new(const TensorC *samples,
                               const char *category_counts,
                               const char *settings,
                               PmlTreeLearner **out);

// Grows one tree from each row's gradient and hessian. Its leaves hold the Newton step times the
// learning rate, so add its predictions to your scores.
PmlStatus pml_tree_learner_grow(PmlTreeLearner *learner,
                                const TensorC *gradients,
                                const TensorC *hessians,
                                PmlGbdt **out);

// Frees a tree learner. Its trees stay valid.
PmlStatus pml_tree_learner_free(PmlTreeLearner *learner);

#endif  /* PML_H */
