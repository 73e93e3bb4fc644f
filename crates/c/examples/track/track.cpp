// Follows corners through the frames of a camera that pans, and prints how far they moved. Usage: track graphs/track.ron
#include <pixgraph.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <opencv2/core.hpp>
#include <stdexcept>
#include <vector>

static void check(pixgraph_status status) {
    if (status != PIXGRAPH_OK) throw std::runtime_error(pixgraph_last_error());
}

template <typename T> using Handle = std::unique_ptr<T, void (*)(T *)>;

// The handle that `make` gives for some arguments.
template <typename T, typename Make, typename... Arguments>
static Handle<T> handle(void (*free)(T *), Make make, Arguments... arguments) {
    T *made = nullptr;
    check(make(arguments..., &made));
    return Handle<T>(made, free);
}

// Lends an 8-bit BGR or grey picture with no copy. It may be a part of a larger one.
static void lend(pixgraph_call *call, const char *input, const cv::Mat &picture) {
    CV_Assert(picture.depth() == CV_8U);
    const int64_t shape[] = {picture.rows, picture.cols, picture.channels()};
    const int64_t strides[] = {static_cast<int64_t>(picture.step1()), picture.channels(), 1};
    const pixgraph_tensor tensor = {picture.data, {PIXGRAPH_CPU, 0}, 3, {PIXGRAPH_UINT, 8, 1}, shape, strides, 0};
    check(pixgraph_call_input(call, input, &tensor, PIXGRAPH_PICTURE_BGR));
}

// It stands in for what a camera sees: tiles of random colours.
static cv::Mat scene() {
    cv::Mat tiles(600, 800, CV_8UC3, cv::Scalar::all(128));
    cv::RNG random(1);
    for (int n = 0; n < 600; n++) {
        const int x = random(760), y = random(560), blue = random(256), green = random(256), red = random(256);
        tiles(cv::Rect(x, y, 20 + n % 20, 39 - n % 17)) = cv::Scalar(blue, green, red);
    }
    return tiles;
}

static double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values.empty() ? 0 : values[values.size() / 2];
}

static void track(const char *graph) {
    const auto pipeline = handle(pixgraph_pipeline_free, pixgraph_pipeline_load, graph, "auto", 0);
    const auto call = handle(pixgraph_call_free, pixgraph_call_new, pipeline.get());
    const auto state = handle(pixgraph_state_free, pixgraph_state_new);
    check(pixgraph_call_param(call.get(), "count", 100));
    check(pixgraph_call_output(call.get(), "tracks", nullptr));

    const cv::Mat whole = scene();
    for (int frame = 0; frame < 5; frame++) {
        lend(call.get(), "frame", whole(cv::Rect(3 * frame, 2 * frame, 640, 480)));
        const auto results = handle(pixgraph_results_free, pixgraph_call_run, call.get(), state.get());

        pixgraph_list tracks;
        check(pixgraph_results_list(results.get(), "tracks", 0, &tracks));
        const auto field = [&](size_t item, const char *name) {
            size_t column;
            check(pixgraph_results_column(results.get(), "tracks", name, &column));
            return tracks.numbers[item * tracks.columns + column];
        };
        std::vector<double> right, down;
        for (size_t n = 0; n < tracks.items; n++) {
            if (field(n, "age") == 0) continue;
            right.push_back(field(n, "x") - field(n, "from_x"));
            down.push_back(field(n, "y") - field(n, "from_y"));
        }
        std::printf("frame %d: %zu tracks, %zu followed, by (%.1f, %.1f)\n", frame, tracks.items, right.size(), median(right), median(down));
    }
}

int main(int count, char **arguments) try {
    if (count != 2) throw std::runtime_error("usage: track GRAPH");
    track(arguments[1]);
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
