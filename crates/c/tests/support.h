// What the C tests share.
#include <pixgraph.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(truth) ((truth) ? (void)0 : fail(__LINE__, #truth))
#define OK(call) CHECK((call) == PIXGRAPH_OK)
#define FAILS(call, kind, words) CHECK((call) == PIXGRAPH_ERROR_##kind && strstr(pixgraph_last_error(), words))
#define NUMBERS(...) ((const int64_t[]){__VA_ARGS__})
#define BYTES(...) ((const uint8_t[]){__VA_ARGS__})
#define SAME(found, ...) CHECK(memcmp(found, BYTES(__VA_ARGS__), sizeof BYTES(__VA_ARGS__)) == 0)

static void fail(int line, const char *what) {
    fprintf(stderr, "line %d: %s\nthe last error: %s\n", line, what, pixgraph_last_error());
    exit(1);
}

#define GRAPH(input, node) "(inputs: {\"a\": " input "}, params: {\"p\": 1}, nodes: {\"out\": " node "}, outputs: [\"out\"])"
static const char NOT[] = GRAPH("Image()", "Not(input: \"a\")");

// The call outlives its pipeline's handle.
static pixgraph_call *call_of(const char *graph) {
    pixgraph_pipeline *pipeline;
    pixgraph_call *call;
    OK(pixgraph_pipeline_parse(graph, NULL, 2, &pipeline));
    OK(pixgraph_call_new(pipeline, &call));
    pixgraph_pipeline_free(pipeline);
    return call;
}

static pixgraph_tensor bytes(const void *data, int ndim, const int64_t *shape, const int64_t *strides, uint64_t offset) {
    return (pixgraph_tensor){(void *)data, {PIXGRAPH_CPU, 0}, ndim, {PIXGRAPH_UINT, 8, 1}, shape, strides, offset};
}

static pixgraph_status give(pixgraph_call *call, pixgraph_tensor tensor, int kind) {
    return pixgraph_call_input(call, "a", &tensor, kind);
}
