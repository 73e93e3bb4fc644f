//! The operators, and the choices that their fields take.
//!
//! Each operator is a builder: `new` takes the required fields, and a method sets each other one. A
//! field that reads an image takes the name of an input or a node. A numeric field takes a number, or
//! `"$name"` for a parameter. Some also take the name of a value, which is an image of one pixel.
//!
//! Write `ops::Box` in full: `use ops::*` would hide the standard `Box`.

/// Declares each operator's module, exports what is public in it, and lists it in the catalogue.
macro_rules! operators {
    ($($module:ident,)+) => {
        $(
            mod $module;
            pub use $module::*;
        )+

        pub(crate) static ALL: &[&crate::operator::Operator] = &[$(&$module::INFO),+];
    };
}

pub use crate::field::{Border, Size};
pub use crate::stages::{Interpolation, lens::LensModel, morphology::WindowShape, peaks::Ties};

operators! {
    // Arithmetic
    abs_diff,
    add,
    sub,
    mul,
    min,
    max,
    and,
    or,
    xor,
    not,
    blend,
    select,
    choose,
    threshold,
    convert,
    normalize,
    magnitude,
    phase,
    lut,
    expr,
    // Colour and layout
    gray,
    color,
    demosaic,
    channel,
    merge,
    planar,
    as_input,
    // Geometry
    scale,
    crop,
    center_crop,
    pad,
    flip,
    rotate90,
    rotate,
    letterbox,
    warp_affine,
    warp_perspective,
    remap,
    undistort,
    pyr_down,
    pyr_up,
    pyramid,
    // Filters
    gaussian,
    box_filter,
    median,
    sobel,
    convolve,
    erode,
    dilate,
    open,
    close,
    top_hat,
    bilateral,
    adaptive_threshold,
    // Statistics
    histogram,
    equalize,
    clahe,
    otsu,
    stats,
    percentile,
    arg_max,
    project,
    integral,
    // Features
    nms,
    harris_response,
    canny,
    fast_score,
    points,
    fast_corners,
    harris_corners,
    good_features,
    orb,
    match_template,
    hough_lines,
    components,
    draw,
    // Objects
    label,
    fill_holes,
    distance,
    watershed,
    measure,
    // Lists
    detections,
    box_nms,
    filter,
    compute,
    concat,
    length,
    match_features,
    optical_flow,
    follow,
    clip_items,
    crop_items,
    warp_items,
    // Tone
    desaturate,
    posterize,
    solarize,
    sharpness,
    auto_contrast,
    // Random augmentations
    random_resized_crop,
    random_affine,
    random_perspective,
    color_jitter,
    noise,
    erase,
    // Across frames
    previous,
    running_average,
}

/// What an operator's file needs.
mod prelude {
    pub(super) use pixgraph_ir::Element;

    pub(super) use super::Border;
    pub(super) use crate::emit::{Context, Data, Image, Results, Way};
    pub(super) use crate::field::{Amount, FloatOrValue, FloatsOrValue, NumberOrValue};
    pub(super) use crate::field::{Count, Float, Floats, Natural, Rectangle, When, Window};
    pub(super) use crate::field::{Images, Items, Levels, NamedImages};
    pub(super) use crate::field::{MatrixOfValues, NaturalOrValue};
    pub(super) use crate::stages::optional;
    pub(super) use crate::{Problem, operator::Case};

    /// The result of `lower`. `?` turns a [`Problem`] into its error.
    pub(super) type Lower<T = Image> = Result<T, crate::error::Mistake>;
}
