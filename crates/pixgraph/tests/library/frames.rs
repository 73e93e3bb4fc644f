//! YUV frames.

use pixgraph::{
    Chroma, ColorMode, Frame, FrameView, Graph, Input, Options, Pipeline, YuvFormat, YuvMatrix,
    YuvRange,
};
use pixgraph_graph::cases::image;

const NV12: YuvFormat = YuvFormat::new(Chroma::Nv12, YuvMatrix::Bt601, YuvRange::Full);

#[test]
fn a_frame_of_odd_size_has_chroma_for_its_last_column() {
    let mut graph = Graph::new();
    graph
        .input("a", Input::image().color(ColorMode::Rgb))
        .output("a");
    let pipeline = Pipeline::new(graph, Options::new()).unwrap();
    let packed = FrameView::packed_yuv(NV12, 3, 1, &[10, 20, 100, 128, 128, 128, 178]).unwrap();
    let owned = Frame::yuv(
        NV12,
        vec![image("U8: 10 20 100"), image("U8: 128,128 128,178")],
    )
    .unwrap();
    for frame in [packed, owned.view()] {
        // Red is 100 + 1.402 * 50, and green is 100 - 0.714 * 50.
        let outputs = pipeline.call().input("a", frame).run().unwrap();
        assert_eq!(
            outputs.tensor("a").unwrap(),
            &image("U8: 10,10,10 20,20,20 170,64,100")
        );
    }
}

#[test]
fn planes_that_do_not_fit_the_format_are_refused() {
    let error = Frame::yuv(NV12, vec![image("U8: 1 2 3"), image("U8: 1,2")]).unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("(U8 3x1x1, U8 1x1x2), but must be (U8 3x1x1, U8 2x1x2)")
    );
    assert!(FrameView::yuv(NV12, &[]).is_err());
    assert!(FrameView::packed_yuv(NV12, 3, 1, &[0; 6]).is_err());
    assert!(FrameView::packed_yuv(NV12, usize::MAX, 0, &[]).is_err());
}
