// Progress, cancelling and mapped loading: jobs TABLE FOLDER
#include "check.h"

static void predict_first_row(const PmlPipeline *pipeline, const PmlDataset *data, double *probabilities) {
  PmlDataset *first;
  PmlPredictions *predictions;
  OK(pml_dataset_apply(data, "[{\"kind\": \"slice\", \"end\": 1}]", &first));
  OK(pml_pipeline_predict(pipeline, first, &predictions));
  OK(pml_predictions_probabilities(predictions, probabilities, 3));
  OK(pml_predictions_free(predictions));
  OK(pml_dataset_free(first));
}

int main(int argc, char **argv) {
  PmlDataset *data;
  PmlJob *job;
  PmlPipeline *pipeline, *mapped;
  PmlNetwork *network;
  bool is_running;
  size_t done = 0, total = 0;
  const char *settings = "{\"preset\": \"plain\", \"rounds\": 5}";
  EXPECT(argc == 3);
  OK(pml_dataset_read(argv[1], NULL, &data));

  OK(pml_job_fit_pipeline(data, "species", NULL, NULL, settings, &job));
  OK(pml_job_next(job, &is_running));
  while (is_running) {
    OK(pml_job_progress(job, NULL, &done, &total, NULL));
    printf("%zu of %zu\n", done, total);
    OK(pml_job_next(job, &is_running));
  }
  OK(pml_job_pipeline(job, &pipeline));
  OK(pml_job_free(job));
  EXPECT(done == 5 && total == 5);

  const char *endless = "{\"model\": \"mlp\", \"preset\": \"plain\", \"hidden\": [2], \"epochs\": 9000000}";
  OK(pml_job_fit_pipeline(data, "species", NULL, NULL, endless, &job));
  OK(pml_job_next(job, &is_running));
  EXPECT(is_running);
  FAILS(pml_job_network(job, &network), PML_STATUS_ARGUMENT, "no such result");
  FAILS(pml_job_reply(job, NULL), PML_STATUS_ARGUMENT, "no request");
  OK(pml_job_free(job));

  OK(pml_job_fit_pipeline(data, "nope", NULL, NULL, settings, &job));
  FAILS(pml_job_next(job, &is_running), PML_STATUS_DATA, "nope");
  EXPECT(!is_running);
  OK(pml_job_free(job));

  double expected[3], found[3];
  OK(pml_pipeline_save(pipeline, argv[2]));
  OK(pml_pipeline_open(argv[2], "{\"mapped\": true}", &mapped));
  predict_first_row(pipeline, data, expected);
  predict_first_row(mapped, data, found);
  EXPECT(memcmp(expected, found, sizeof found) == 0);
  OK(pml_pipeline_free(mapped));
  OK(pml_pipeline_free(pipeline));
  OK(pml_dataset_free(data));
  return 0;
}
