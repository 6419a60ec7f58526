// Arrow streams, the modes of a dataset, and the buffers and warnings of predictions.
#include "check.h"

// Only `release` is needed here; the others stand for the callbacks of Arrow's definition.
struct ArrowArrayStream {
  void (*callbacks[3])(void);
  void (*release)(struct ArrowArrayStream *);
  void *private_data;
};

static PmlDataset *csv(const char *text) {
  PmlDataset *data;
  OK(pml_dataset_from_bytes(text, strlen(text), NULL, &data));
  return data;
}

static int mode(const PmlDataset *data) {
  int found;
  OK(pml_dataset_mode(data, &found));
  return found;
}

static void a_stream_carries_a_table_that_was_freed(void) {
  PmlDataset *data = csv("city,rain\nOslo,763.5\nLima,\n"), *again, *twice;
  struct ArrowArrayStream stream;
  EXPECT(mode(data) == PML_MODE_ETL);
  OK(pml_dataset_to_arrow(data, &stream));
  OK(pml_dataset_free(data));
  OK(pml_dataset_from_arrow(&stream, &again));
  EXPECT(stream.release == NULL);
  EXPECT(pml_dataset_from_arrow(&stream, &twice) != PML_STATUS_OK);

  PmlBuffer *rows;
  const char *json;
  OK(pml_dataset_to_rows(again, &rows));
  OK(pml_buffer_contents(rows, &json, NULL));
  EXPECT(!strcmp(json, "[{\"city\":\"Oslo\",\"rain\":763.5},{\"city\":\"Lima\",\"rain\":null}]"));
  OK(pml_dataset_to_arrow(again, &stream));
  OK(pml_dataset_free(again));
  stream.release(&stream);
  OK(pml_buffer_free(rows));
}

static void odd_cells_cause_warnings(void) {
  PmlDataset *data = csv("town,y\nPau,0.5\nOslo,1.5\nPau,2.5\n");
  PmlPipeline *pipeline;
  PmlPredictions *predictions;
  PmlBuffer *warnings;
  const char *text;
  size_t count;
  OK(pml_pipeline_fit(data, "y", NULL, "{\"preset\": \"plain\"}", &pipeline));
  OK(pml_pipeline_predict_rows(pipeline, "[{\"town\": \"PAU\"}, {\"town\": \"Mu\"}]", &predictions));
  OK(pml_predictions_warning_count(predictions, &count));
  OK(pml_predictions_warnings(predictions, &warnings));
  OK(pml_buffer_contents(warnings, &text, NULL));
  EXPECT(count == 1 && strstr(text, "1 row has a category") && strstr(text, "Mu"));
  OK(pml_buffer_free(warnings));
  OK(pml_predictions_free(predictions));
  OK(pml_pipeline_free(pipeline));
  OK(pml_dataset_free(data));
}

static void predictions_check_their_buffers(void) {
  PmlDataset *data = csv("x,y\n1,0.5\n2,1.5\n3,2.5\n");
  PmlPipeline *pipeline;
  PmlPredictions *predictions;
  EXPECT(mode(data) == PML_MODE_TENSOR);
  OK(pml_pipeline_fit(data, "y", NULL, "{\"preset\": \"plain\", \"min_leaf_rows\": 1}", &pipeline));
  OK(pml_pipeline_predict(pipeline, data, &predictions));
  OK(pml_pipeline_free(pipeline));
  OK(pml_dataset_free(data));

  double values[3] = {-1, -1, -1};
  FAILS(pml_predictions_values(predictions, values, 2), PML_STATUS_ARGUMENT, "at least 3");
  FAILS(pml_predictions_probabilities(predictions, values, 3), PML_STATUS_SETTING, "regression");
  EXPECT(values[0] == -1);
  OK(pml_predictions_values(predictions, values, 3));
  EXPECT(0.4 < values[0] && values[0] < values[1] && values[1] < values[2] && values[2] < 2.6);
  OK(pml_predictions_free(predictions));
}

static void intervals_need_a_level_and_hold_the_prediction(void) {
  char text[2000] = "x,y\n";
  for (int row = 0; row < 60; row++) {
    sprintf(text + strlen(text), "%d,%d.5\n", row, row + row * row % 7);
  }
  PmlDataset *data = csv(text);
  PmlPipeline *pipeline, *ranged;
  PmlPredictions *predictions;
  PmlBuffer *comparison;
  const char *json;
  double value, bounds[2];
  size_t quantiles, interval;
  OK(pml_pipeline_fit(data, "y", NULL, "{\"model\": \"linear\"}", &pipeline));
  OK(pml_pipeline_predict_rows(pipeline, "[{\"x\": 30}]", &predictions));
  FAILS(pml_predictions_bounds(predictions, bounds, 2), PML_STATUS_SETTING, "no interval");
  OK(pml_predictions_free(predictions));

  FAILS(pml_pipeline_with_options(pipeline, "{\"interval\": 90}", &ranged), PML_STATUS_SETTING, "0.9");
  OK(pml_pipeline_with_options(pipeline, "{\"interval\": 0.8}", &ranged));
  OK(pml_pipeline_predict_rows(ranged, "[{\"x\": 30}]", &predictions));
  OK(pml_predictions_range_shape(predictions, &quantiles, &interval));
  OK(pml_predictions_values(predictions, &value, 1));
  OK(pml_predictions_bounds(predictions, bounds, 2));
  EXPECT(quantiles == 0 && interval == 2 && bounds[0] < value && value < bounds[1]);

  const PmlPipeline *both[] = {pipeline, ranged};
  FAILS(pml_pipeline_compare(both, 2, "[\"a\"]", data, &comparison), PML_STATUS_ARGUMENT, "1 names");
  OK(pml_pipeline_compare(both, 2, "[\"a\", \"b\"]", data, &comparison));
  OK(pml_buffer_contents(comparison, &json, NULL));
  EXPECT(strstr(json, "no clear difference in rmse between b and a"));
  OK(pml_buffer_free(comparison));
  OK(pml_predictions_free(predictions));
  OK(pml_pipeline_free(ranged));
  OK(pml_pipeline_free(pipeline));
  OK(pml_dataset_free(data));
}

int main(void) {
  intervals_need_a_level_and_hold_the_prediction();
  a_stream_carries_a_table_that_was_freed();
  predictions_check_their_buffers();
  odd_cells_cause_warnings();
  return 0;
}
