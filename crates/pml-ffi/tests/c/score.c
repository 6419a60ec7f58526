// Prints the bits of each prediction: score MODEL TABLE
#include "check.h"

int main(int argc, char **argv) {
  PmlPipeline *pipeline;
  PmlDataset *data;
  PmlPredictions *predictions;
  size_t rows, classes;
  EXPECT(argc == 3);
  OK(pml_pipeline_load(argv[1], &pipeline));
  OK(pml_pipeline_read(pipeline, argv[2], NULL, &data));
  OK(pml_pipeline_predict(pipeline, data, &predictions));
  OK(pml_predictions_shape(predictions, &rows, &classes));
  size_t count = classes ? rows * classes : rows;
  double *values = calloc(count, sizeof *values);
  OK((classes ? pml_predictions_probabilities : pml_predictions_values)(predictions, values, count));
  for (size_t at = 0; at < count; at++) {
    unsigned long long bits;
    memcpy(&bits, &values[at], sizeof bits);
    printf("%016llx\n", bits);
  }
  return 0;
}
