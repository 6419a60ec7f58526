// Trains, saves, loads and predicts: penguins data/penguins.csv FOLDER
#include <pml.h>
#include <stdio.h>
#include <stdlib.h>

static void check(PmlStatus status) {
  if (status != PML_STATUS_OK) {
    fprintf(stderr, "%s\n", pml_last_error());
    exit(1);
  }
}

static void train(const char *table, const char *folder) {
  PmlDataset *data;
  PmlPipeline *pipeline;
  check(pml_dataset_read(table, NULL, &data));
  check(pml_pipeline_fit(data, "species", NULL, "{\"rounds\": 30}", &pipeline));
  check(pml_pipeline_save(pipeline, folder));
  pml_dataset_free(data);
  pml_pipeline_free(pipeline);
}

static void predict(const char *folder) {
  PmlPipeline *pipeline;
  PmlRow *row;
  check(pml_pipeline_load(folder, &pipeline));
  check(pml_row_new(&row));
  check(pml_row_set_text(row, "island", "Biscoe"));
  check(pml_row_set_number(row, "bill_length_mm", 48.7));
  check(pml_row_set_number(row, "bill_depth_mm", 14.1));
  check(pml_row_set_integer(row, "flipper_length_mm", 217));
  check(pml_row_set_integer(row, "body_mass_g", 5200));
  check(pml_row_set_integer(row, "year", 2008));
  check(pml_row_set_text(row, "sex", NULL)); // a gap

  PmlPredictions *predictions;
  size_t index;
  double probabilities[3];
  check(pml_pipeline_predict_row(pipeline, row, &predictions));
  check(pml_predictions_classes(predictions, &index, 1));
  check(pml_predictions_probabilities(predictions, probabilities, 3));

  PmlBuffer *name;
  const char *species;
  check(pml_pipeline_class_name(pipeline, index, &name));
  check(pml_buffer_contents(name, &species, NULL));
  printf("%s %.2f\n", species, probabilities[index]);

  pml_buffer_free(name);
  pml_predictions_free(predictions);
  pml_row_free(row);
  pml_pipeline_free(pipeline);
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: %s TABLE FOLDER\n", argv[0]);
    return 2;
  }
  train(argv[1], argv[2]);
  predict(argv[2]);
  return 0;
}
