// What moved between two pictures. Usage: motion graphs/motion.ron BEFORE AFTER RESULT
#include <pixgraph.h>
#include <stdio.h>

int main(int count, char **arguments) {
    if (count != 5) return fputs("usage: motion GRAPH BEFORE AFTER RESULT\n", stderr), 2;

    pixgraph_pipeline *pipeline = NULL;
    pixgraph_call *call = NULL;
    pixgraph_results *results = NULL;
    pixgraph_tensor strong;
    const int failed = pixgraph_pipeline_load(arguments[1], "auto", 0, &pipeline)
        || pixgraph_call_new(pipeline, &call)
        || pixgraph_call_input_file(call, "before", arguments[2])
        || pixgraph_call_input_file(call, "after", arguments[3])
        || pixgraph_call_run(call, NULL, &results)
        || pixgraph_results_tensor(results, "strong", &strong)
        || pixgraph_write_image(arguments[4], &strong);
    if (failed) fprintf(stderr, "%s\n", pixgraph_last_error());

    pixgraph_results_free(results);
    pixgraph_call_free(call);
    pixgraph_pipeline_free(pipeline);
    return failed;
}
